-- Admits a call and gives 0, or gives the microseconds until it could be admitted.
local budget = key('limit:' .. ARGV[3])
local calls, period, round, question_timeout =
  tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6]), tonumber(ARGV[7])
local ROUNDS = 16

local function read(field)
  return tonumber(redis.call('HGET', budget, field)) or 0
end

-- `round:N` counts the admitted calls that got to round N. Each lets one later round in free.
local now = now_micros()
local refilled = math.max(read('refilled'), now)
if round > 0 and read('round:' .. (round - 1)) > 0 then
  redis.call('HINCRBY', budget, 'round:' .. (round - 1), -1)
else
  refilled = refilled + math.floor(period / calls)
  if refilled - now > period then
    return refilled - now - period
  end
  redis.call('HSET', budget, 'refilled', digits(refilled))
end
if round < ROUNDS and read('round:' .. round) < calls then
  redis.call('HINCRBY', budget, 'round:' .. round, 1)
end
redis.call('PEXPIRE', budget, digits(math.max(math.ceil((refilled - now) / 1000), question_timeout)))
return 0
