-- The files of this folder are joined into scripts; server.py says how.
-- ARGV: operation, key prefix, crawl's key prefix, crawl's id, arguments as MessagePack, any blobs.
-- All times are milliseconds by the server's clock, so the nodes' clocks do not matter.
local call = redis.call
local SHARED, CRAWL = ARGV[2], ARGV[3]
local args = cmsgpack.unpack(ARGV[5])
local clock = call('TIME')
local skipped_ms = call('GET', SHARED .. 'skipped_ms') or 0 -- lets a test move the clock on
local now = clock[1] * 1000 + math.floor(clock[2] / 1000) + skipped_ms

local CLAIM_MS = 12000 -- how long a lease or claim outlives its worker's last heartbeat
local DAY_MS = 86400000

-- At `maxmemory` Redis refuses a script's first write if that may take memory, and no later one.
-- Steering and the commits of pages under way must go on then, so a deletion comes first.
local probe = redis.pcall('SET', SHARED .. 'probe', '', 'XX')
local is_full = type(probe) == 'table' and (probe.err or ''):find('OOM') ~= nil
if is_full and ARGV[1] == 'create' then return probe end
if is_full then call('DEL', SHARED .. 'probe') end

local ops = {} -- need the crawl to exist
local free_ops = {} -- do not

-- Hashes are read once a call and written back by save_hashes(). Absent numbers read as 0.
local TEXT = {
  id = true, home = true, state = true, ask = true, ranking = true, cursor = true,
  home_place = true, start_urls = true, robot = true, site = true, reason = true,
  missed = true, failed_id = true, sitemap = true, taker = true,
}
local ZEROS = { __index = function(_, field) return not TEXT[field] and 0 or nil end }
local loaded, changes = {}, {}

local function hash(key)
  if not loaded[key] then
    local flat, fields = call('HGETALL', key), { key = key }
    for i = 1, #flat, 2 do
      fields[flat[i]] = TEXT[flat[i]] and flat[i + 1] or tonumber(flat[i + 1])
    end
    loaded[key] = setmetatable(fields, ZEROS)
  end
  return loaded[key]
end

local function set(fields, field, value)
  if fields[field] == value then return end
  fields[field] = value
  changes[fields.key] = changes[fields.key] or {}
  changes[fields.key][field] = true
end

local function add(fields, field, amount) set(fields, field, fields[field] + amount) end

local function save_hashes()
  for key, names in pairs(changes) do
    local fields, flat = loaded[key], {}
    for name in pairs(names) do
      flat[#flat + 1] = name
      flat[#flat + 1] = fields[name]
    end
    call('HSET', key, unpack(flat))
    if fields.keep_ms > 0 then call('PEXPIRE', key, fields.keep_ms) end
  end
end

local meta = CRAWL ~= '' and hash(CRAWL .. 'meta')

-- A command with any number of further words, of which Lua can unpack only a few thousand.
local function call_with(command, key, words)
  local replies = #words > 0 and call(command, key, unpack(words, 1, math.min(#words, 4000))) or {}
  for at = 4001, #words, 4000 do
    local more = call(command, key, unpack(words, at, math.min(#words, at + 3999)))
    for i = 1, command == 'HMGET' and #more or 0 do replies[at + i - 1] = more[i] end
  end
  return replies
end

-- The best member of a sorted set and its score, or nil and -1.
local function top(key)
  local found = call('ZREVRANGE', key, '0', '0', 'WITHSCORES')
  return found[1], tonumber(found[2]) or -1
end

local function bottom(key)
  local found = call('ZRANGE', key, '0', '0', 'WITHSCORES')
  return found[1], tonumber(found[2]) or math.huge
end

local function due(key) return call('ZRANGEBYSCORE', key, '-inf', now, 'LIMIT', '0', '200') end

-- A claim is a job that one worker does for all. It lapses unless the heartbeat renews it.
local function claim(name, token)
  return call('SET', SHARED .. 'claim:' .. name, token, 'NX', 'PX', CLAIM_MS)
end

local function holder(name) return call('GET', SHARED .. 'claim:' .. name) end

local function is_claimed(a, b, c)
  local prefix = SHARED .. 'claim:'
  return call('EXISTS', prefix .. a, prefix .. b, prefix .. c) > 0
end

local function unclaim(name, token)
  if holder(name) == token then call('DEL', SHARED .. 'claim:' .. name) end
end

function free_ops.claim() return holder(args.name) == args.token or not not claim(args.name, args.token) end

function free_ops.unclaim() unclaim(args.name, args.token) end

function free_ops.renew()
  for token, name in pairs(args.claims) do
    if holder(name) == token then call('PEXPIRE', SHARED .. 'claim:' .. name, CLAIM_MS) end
    if meta then call('ZADD', CRAWL .. 'expiry', 'XX', now + CLAIM_MS, token) end
  end
  if meta and meta.id then
    call('ZADD', CRAWL .. 'workers', now + CLAIM_MS, args.worker)
    call('ZREMRANGEBYSCORE', CRAWL .. 'workers', '-inf', now)
  end
end
