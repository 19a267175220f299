-- What the scripts for tasks share.
local replica = ARGV[3]
-- The index has `ID:WEIGHT` for each task, by expiry, so that the weight outlasts the task's key.
local INDEX, BYTES, LEASES = key('tasks'), key('task-bytes'), key('leases')
local now = now_millis()

local function task(id)
  return key('task:' .. id)
end

local function grant_lease(id, duration)
  redis.call('HSET', task(id), 'holder', replica)
  redis.call('ZADD', LEASES, digits(now + duration), id)
end

local function holds_lease(id)
  return redis.call('HGET', task(id), 'holder') == replica
end

local function unindex(entry)
  if redis.call('ZREM', INDEX, entry) == 1 then
    redis.call('DECRBY', BYTES, entry:match('%d+$'))
  end
end

-- The engine has removed their keys. Says whether there were any.
local function unindex_expired()
  local expired = redis.call('ZRANGE', INDEX, '-inf', '(' .. digits(now), 'BYSCORE', 'LIMIT', 0, 1000)
  for _, entry in ipairs(expired) do
    unindex(entry)
  end
  return #expired > 0
end

