-- Renews the leases of the tasks named from ARGV[7] on, and claims some that have lapsed.
-- Gives the ids whose leases are lost, and the record and the job of each claim.
local lease, most_claims, is_steady = tonumber(ARGV[4]), ARGV[5], ARGV[6] == '1'
local lost, claimed = {}, {}

for at = 7, #ARGV do
  if holds_lease(ARGV[at]) then
    redis.call('ZADD', LEASES, digits(now + lease), ARGV[at])
  else
    lost[#lost + 1] = ARGV[at]
  end
end

local lapsed_by = is_steady and digits(now) or 0
for _, id in ipairs(redis.call('ZRANGE', LEASES, 0, lapsed_by, 'BYSCORE', 'LIMIT', 0, most_claims)) do
  if redis.call('EXISTS', task(id)) == 1 then
    grant_lease(id, lease)
    claimed[#claimed + 1] = redis.call('HMGET', task(id), 'record', 'job')
  else
    redis.call('ZREM', LEASES, id)
  end
end

unindex_expired()
return { lost, claimed }
