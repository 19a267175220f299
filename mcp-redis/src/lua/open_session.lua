-- Stores a session and gives 1, or gives 0 if there is no room for it.
local name, fields, timeout, max_sessions = ARGV[3], ARGV[4], tonumber(ARGV[5]), tonumber(ARGV[6])
local ID_LENGTH, EVICTS_ONE_IN = 32, 32
local now = now_millis()

-- Ends idle sessions, the oldest of the callers who have the most, as a lone replica does.
local function evict()
  local newest_first, held, idle = redis.call('ZRANGE', SESSIONS, 0, -1, 'REV', 'WITHSCORES'), {}, {}
  for at = 1, #newest_first, 2 do
    local other, expiry = newest_first[at], tonumber(newest_first[at + 1])
    local owner = other:sub(ID_LENGTH + 1)
    held[owner] = (held[owner] or 0) + 1
    if expiry <= now + timeout then
      idle[#idle + 1] = { name = other, nth = held[owner], at = at }
    end
  end
  table.sort(idle, function(one, another)
    return one.nth > another.nth or one.nth == another.nth and one.at > another.at
  end)
  for rank = 1, math.min(#idle, math.ceil(#newest_first / 2 / EVICTS_ONE_IN)) do
    end_session(idle[rank].name)
  end
  return #idle > 0
end

-- The first write, which an engine that is out of memory refuses.
redis.call('HSET', session(name), 'version', 1, 'changes', count_of_changes())
redis.call('ZREMRANGEBYSCORE', SESSIONS, '-inf', digits(now))
if redis.call('ZCARD', SESSIONS) >= max_sessions and not evict() then
  redis.call('DEL', session(name))
  return 0
end
set_fields(name, fields)
keep_until(name, now + timeout)
return 1
