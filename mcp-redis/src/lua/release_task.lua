-- A lease that ended at 0 is claimed at once, even just after an outage.
local id = ARGV[4]
if holds_lease(id) then
  redis.call('HDEL', task(id), 'holder')
  redis.call('ZADD', LEASES, 0, id)
  publish('tasks', '"released"')
end
