-- What the scripts for sessions share.
local SESSIONS = key('sessions')

local function session(name)
  return key('session:' .. name)
end

local function set_fields(name, json)
  local fields = cjson.decode(json)
  for field, value in pairs(fields) do
    if value == cjson.null then
      redis.call('HDEL', session(name), field)
    else
      redis.call('HSET', session(name), field, value)
    end
  end
  return fields
end

local function count_of_changes()
  return redis.call('GET', key('changes')) or '0'
end

local function keep_until(name, expiry)
  if redis.call('ZADD', SESSIONS, 'GT', 'CH', digits(expiry), name) == 1 then
    redis.call('PEXPIREAT', session(name), digits(expiry))
  end
end

local function end_session(name)
  redis.call('DEL', session(name))
  redis.call('ZREM', SESSIONS, name)
  publish('sessions', cjson.encode({ ended = name }))
end

