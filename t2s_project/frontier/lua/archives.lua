-- Archives are read in slices of some hundred pages, under the same leases as URLs. A slice is JSON
-- that only Python reads. Its holder finds where it ends, and at once queues the rest of its file
-- for any worker. Its records and counts are committed in one step.
local SLICES = CRAWL .. 'slices'
local BEGUN = 1e15 -- the rest of a file waits for its own reader, until no file is left unbegun
local SLICE_PAGES = 200
local LISTED_DAMAGE = 1000

function ops.add_archives()
  for _, file in ipairs(args.files) do
    if call('SADD', CRAWL .. 'files', file[1]) == 1 then
      add(meta, 'files', 1)
      add(meta, 'size', file[2])
      add(meta, 'sized', file[2] > 0 and 1 or 0)
      call('ZADD', SLICES, meta.files, file[1])
    end
  end
end

-- Forget how far the files have been read. The next run at the crawl's home queues them again.
function ops.rewind_archives()
  for name in ('files slices stalled passed losses damage'):gmatch('%S+') do call('DEL', CRAWL .. name) end
  for field in ('files files_read sized size bytes_read read damaged'):gmatch('%S+') do set(meta, field, 0) end
end

function ops.retry_archives()
  for _, slice in ipairs(args.slices) do
    if call('HDEL', CRAWL .. 'stalled', slice) == 1 then call('ZADD', SLICES, 0, slice) end
  end
end

-- The pages that it may have count as read from now on, so that all workers keep to one budget.
function ops.lease_slice()
  note_call()
  local room = meta.offline == 1 and not halted() and math.min(archive_room(), SLICE_PAGES) or 0
  local slice, rank = bottom(SLICES)
  if room <= 0 or not slice then return end
  if rank > 0 and args.own and call('ZSCORE', SLICES, args.own) then slice = args.own end
  local crashes = tonumber(call('HGET', CRAWL .. 'crashes', slice)) or 0
  if crashes >= LAST_TRY then room = 1 end
  add(meta, 'tokens', 1)
  local token = args.token .. '.' .. meta.tokens
  call('ZREM', SLICES, slice)
  call('HSET', CRAWL .. 'leases', token, room .. ' ' .. slice)
  call('ZADD', CRAWL .. 'expiry', now + CLAIM_MS, token)
  add(meta, 'reserved', room)
  return { token = token, slice = slice, room = room, is_fatal = crashes > LAST_TRY }
end

-- Narrow a lease to the records that its holder has taken. False if it has lapsed.
function ops.cut_slice()
  local room, slice = (call('HGET', CRAWL .. 'leases', args.token) or ''):match('^(%d+) (.*)')
  if not slice or slice == args.taken then return slice ~= nil end
  local crashes = call('HGET', CRAWL .. 'crashes', slice)
  call('HDEL', CRAWL .. 'crashes', slice)
  if crashes then call('HSET', CRAWL .. 'crashes', args.taken, crashes) end
  if args.rest then
    call('ZADD', SLICES, args.is_bounded and 0 or BEGUN, args.rest)
    if crashes and args.is_bounded then call('HSET', CRAWL .. 'crashes', args.rest, crashes) end
  elseif not args.is_bounded then
    add(meta, 'files_read', 1)
  end
  if args.size then
    add(meta, 'size', args.size)
    add(meta, 'sized', 1)
  end
  call('HSET', CRAWL .. 'leases', args.token, room .. ' ' .. args.taken)
  return true
end

-- Notes the latest capture of each URL.
local function is_newest(id, time)
  local known = tonumber(bucket('HGET', 'captured', id)) or -1
  if time > known then bucket('HSET', 'captured', id, string.format('%d', time)) end
  return time >= known
end

local function is_stored(e)
  return e and (e.kind == KIND.revisit or e.state == DONE and call('SISMEMBER', CRAWL .. 'unstored', e.id) == 0)
end

-- For each capture: 0 if a newer one is known, 2 if it replaces a stored page, else 1. One that is
-- to be stored gets its entry now, so that its copies can find it.
function ops.note_captures()
  local found = {}
  for i, capture in ipairs(args.captures) do
    local page, time, is_kept = candidate(capture[1]), capture[2], capture[3]
    local id = id_of(page.url)
    local e = find(id)
    found[i] = not is_newest(id, time) and 0 or is_stored(e) and 2 or 1
    if found[i] == 1 and is_kept and not (e and e.state == AWAY) then
      if e then dequeue(e) end
      e = new_entry(id, page, 'link', page.source, 0)
      e.state = DONE
      save(e)
      call('HDEL', CRAWL .. 'failed', id)
      call('SADD', CRAWL .. 'unstored', id)
    end
  end
  return found
end

local function commit_capture(url, time, outcome, record, sample)
  local id = id_of(url)
  if not is_newest(id, time) then return call('HINCRBY', CRAWL .. 'losses', args.superseded, 1) end
  local e = find(id)
  append(record)
  if not e or e.state ~= DONE or is_stored(e) then return end
  results.done(e, outcome, record ~= '', sample)
  return outcome.page and 'counted'
end

-- Each page has a record and a sample among the blobs.
function ops.commit_slice()
  local _, slice = end_lease(args.token)
  if not slice then return end
  local tally = args.tally
  local uncounted = tally.pages
  for i, page in ipairs(args.pages) do
    local counted = commit_capture(page[1], page[2], page[3], ARGV[4 + 2 * i], ARGV[5 + 2 * i])
    uncounted = uncounted - (counted == 'counted' and 1 or 0)
  end
  count_pages(uncounted)
  add(meta, 'read', tally.pages)
  add(meta, 'bytes_read', tally.size)
  for _, name in ipairs({ 'losses', 'passed' }) do
    for why, count in pairs(tally[name]) do call('HINCRBY', CRAWL .. name, why, count) end
  end
  for _, file in ipairs(tally.site_files) do
    if is_newest(id_of(file[1]), file[2]) then call('HSET', CRAWL .. 'site_files', file[1], file[3]) end
  end
  for _, damage in ipairs(tally.damage) do
    add(meta, 'damaged', 1)
    if meta.damaged <= LISTED_DAMAGE then call('RPUSH', CRAWL .. 'damage', damage) end
  end
  call('HDEL', CRAWL .. 'crashes', slice)
  if args.rest and args.stall then call('HSET', CRAWL .. 'stalled', args.rest, args.stall) end
  if args.rest and not args.stall then call('ZADD', SLICES, 0, args.rest) end
  return true
end
