-- A script of its own, since every page needs it. ARGV is as in base.lua.
-- For each page, the id of an earlier one that shares a key of its fingerprint, or false. A page
-- takes the free keys, so of two copies in flight the second sees the first.
local call, CRAWL, found = redis.call, ARGV[3], {}
if call('HGET', CRAWL .. 'meta', 'id') ~= ARGV[4] then return redis.error_reply('NOCRAWL') end

for i, page in ipairs(cmsgpack.unpack(ARGV[5]).pages) do
  local id, keys, starts = page[1], page[2], {}
  for k, key in ipairs(keys) do starts[k] = key:sub(1, 8) end
  bucket('HSET', 'fingerprints', id, table.concat(starts, ' '))
  found[i] = false
  for _, key in ipairs(keys) do
    local other = bucket('HGET', 'duplicates', key)
    local known = other and call('HEXISTS', CRAWL .. 'urls', other) == 1
      and bucket('HGET', 'fingerprints', other)
    if not known then
      bucket('HSET', 'duplicates', key, id)
    elseif other ~= id then -- a page that has changed still holds the keys of its old text
      for _, own in ipairs(starts) do found[i] = found[i] or known:find(own, 1, true) and other or false end
    end
  end
end
return cjson.encode(found)
