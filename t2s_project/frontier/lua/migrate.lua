-- From layouts 1 and 2, where a URL had ten features and nine. In layout 1 three had other meanings,
-- and some keys and fields had other names. It takes many calls, and each may be repeated.
local function rename_field(key, old, new)
  local value = call('HGET', key, old)
  if value then
    call('HSET', key, new, value)
    call('HDEL', key, old)
  end
end

local function rename_key(old, new)
  if call('EXISTS', CRAWL .. old) == 1 then call('RENAME', CRAWL .. old, CRAWL .. new) end
end

local function rename_all()
  for region = 0, meta.lanes - 1 do
    rename_key('hopes:' .. region, 'worth_waiting:' .. region)
    rename_field(meta.key, 'lane' .. region, 'region' .. region)
  end
  rename_field(meta.key, 'lanes', 'regions')
  rename_field(meta.key, 'drought', 'off_topic_run')
  call('DEL', CRAWL .. 'lessons')
  call('HDEL', meta.key, 'next_lesson', 'planting_until')
end

-- Read in today's format, an old entry has its last features at the start of its URL.
local function drop_features(e)
  local old, path, trail = e.features, struct.unpack('<HH', e.url)
  if meta.layout == 1 then
    e.url, e.features = e.url:sub(7), { old[1], old[2], 32768, old[5], 0, 0, trail }
  else
    e.url, e.features = e.url:sub(5), { old[1], old[2], old[4], old[5], old[6], path, trail }
  end
  save(e)
end

-- Each table was one hash. Of a fingerprint, only the digest at its start still finds copies.
local OLD_TABLES = { { CRAWL .. 'twins', CRAWL .. 'prints' }, { CRAWL .. 'duplicates', CRAWL .. 'fingerprints' } }

local function move_digest(id)
  local duplicates, fingerprints = unpack(OLD_TABLES[meta.layout])
  local digest = (call('HGET', fingerprints, id) or ''):match('^%x+')
  if not digest then return end
  bucket('HSET', 'fingerprints', id, digest:sub(1, 8))
  if call('HGET', duplicates, digest) == id then bucket('HSET', 'duplicates', digest:sub(1, 16), id) end
end

function free_ops.migrate()
  if meta.layout > 2 then return '0' end
  if call('ZCOUNT', CRAWL .. 'workers', now, '+inf') > 0 then return false end
  load_ranking(args.ranking)
  local found = call('HSCAN', URLS, args.cursor, 'COUNT', 1000)
  for i = 1, #found[2], 2 do
    local e = decode(found[2][i], found[2][i + 1])
    if e.url:sub(1, 4) ~= 'http' then drop_features(e) end
    move_digest(e.id)
    local conditions = call('HGET', CRAWL .. 'conditions', e.id)
    if conditions then save_conditions(e.id, cjson.decode(conditions)) end
    rename_field(CRAWL .. 'host:' .. origin_of(e.url), 'lane', 'region')
  end
  if found[1] == '0' then
    call('UNLINK', CRAWL .. 'conditions', unpack(OLD_TABLES[meta.layout]))
    if meta.layout == 1 then
      rename_all()
      set(meta, 'layout', 2)
      set(meta, 'outage_wait', args.outage_wait)
    end
    set(meta, 'ranking', args.ranking)
    set(meta, 'stale', call('HLEN', URLS))
  end
  return found[1]
end
