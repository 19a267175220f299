-- Stores a version in place of the one before it, and gives `stored`, `stale` or `full`.
local id, version, record, has_ended = ARGV[4], tonumber(ARGV[5]), ARGV[6], ARGV[7] == '1'
local lifetime, weight = tonumber(ARGV[8]), tonumber(ARGV[9])
local max_tasks, max_bytes, lease, job = tonumber(ARGV[10]), tonumber(ARGV[11]), tonumber(ARGV[12]), ARGV[13]

local stored = redis.call('HMGET', task(id), 'version', 'weight')
if version ~= (tonumber(stored[1]) or 0) + 1 then
  return 'stale'
end
local is_new, added = version == 1, weight - (tonumber(stored[2]) or 0)

local function is_full()
  local others = redis.call('ZCARD', INDEX) - (is_new and 0 or 1)
  local bytes = (tonumber(redis.call('GET', BYTES)) or 0) + added
  return others > 0 and (is_new and others >= max_tasks or added > 0 and bytes > max_bytes)
end

while lifetime > 0 and is_full() do
  if not unindex_expired() then
    return 'full'
  end
end

redis.call('HSET', task(id), 'version', ARGV[5], 'weight', ARGV[9], 'record', record)
if job then
  redis.call('HSET', task(id), 'job', job)
end
if has_ended or lifetime == 0 then
  redis.call('HDEL', task(id), 'job', 'holder')
  redis.call('ZREM', LEASES, id)
elseif is_new then
  grant_lease(id, lease)
end
if not is_new then
  unindex(id .. ':' .. stored[2])
  publish('tasks', '{"written":[' .. cjson.encode(id) .. ',' .. replica .. ']}')
end
if lifetime == 0 then
  redis.call('DEL', task(id))
else
  redis.call('PEXPIREAT', task(id), digits(now + lifetime))
  redis.call('ZADD', INDEX, digits(now + lifetime), id .. ':' .. ARGV[9])
  redis.call('INCRBY', BYTES, ARGV[9])
end
return 'stored'
