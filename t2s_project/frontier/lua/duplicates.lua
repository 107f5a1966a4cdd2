-- A script of its own, since every page needs it. ARGV is as in base.lua.
-- For each page, the id of an earlier one that shares a key of its fingerprint, or false. A page
-- takes the free keys, so of two copies in flight the second sees the first.
local call, CRAWL, found = redis.call, ARGV[3], {}
if call('HGET', CRAWL .. 'meta', 'id') ~= ARGV[4] then return redis.error_reply('NOCRAWL') end

for i, page in ipairs(cmsgpack.unpack(ARGV[5]).pages) do
  local id, keys = page[1], page[2]
  call('HSET', CRAWL .. 'fingerprints', id, table.concat(keys, ' '))
  found[i] = false
  for _, key in ipairs(keys) do
    local other = call('HGET', CRAWL .. 'duplicates', key)
    local known = other and call('HEXISTS', CRAWL .. 'urls', other) == 1
      and call('HGET', CRAWL .. 'fingerprints', other)
    if not known then
      call('HSET', CRAWL .. 'duplicates', key, id)
    elseif other ~= id then -- a page that has changed still holds the keys of its old text
      for _, own in ipairs(keys) do found[i] = found[i] or known:find(own, 1, true) and other or false end
    end
  end
end
return cjson.encode(found)
