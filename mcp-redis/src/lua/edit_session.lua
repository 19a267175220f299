-- Gives the session's fields, and 1 if anything has changed since its last listener came.
local name, fields = ARGV[3], ARGV[4]
local counted = redis.call('HGET', session(name), 'changes')
if not counted then
  return { {}, 0 }
end
local version, changes = redis.call('HINCRBY', session(name), 'version', 1), count_of_changes()
if set_fields(name, fields).listener then
  redis.call('HSET', session(name), 'changes', changes)
end
publish('sessions', '{"edited":[' .. cjson.encode(name) .. ',' .. digits(version) .. ',' .. fields .. ']}')
return { redis.call('HGETALL', session(name)), counted == changes and 0 or 1 }
