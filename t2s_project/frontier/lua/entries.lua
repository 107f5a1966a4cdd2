-- One packed entry per URL ever seen, in the hash `urls`: the seen mark and the pooled features.
local URLS = CRAWL .. 'urls'
local QUEUED, AWAY, DONE, MOVED, FAILED = 1, 2, 3, 4, 5 -- AWAY: leased, or waiting for a retry
local KINDS = { 'link', 'seed', 'revisit', 'listing', 'rdf', 'guess' }
local KIND = { link = 1, seed = 2, revisit = 3, listing = 4, rdf = 5, guess = 6 }

-- A score is a link's chance of being on topic (0 to 1), or lies in a tier above that.
local SEED = 2 -- revisits of good pages lie between 1 and 2
local PAID = 4 -- redirect hops, retries and orphans: already counted against the budget

local LAST = 1e-10 -- the priority of a translation is below this

local NEWS = 1.5 -- log odds, for a link that a known page has gained

local LEAST_GAIN = 0.5 -- log odds, for a further link to move a URL up its queue at once

local HEAD = '<BBBBBBHHI4I4dBc0'
local FULL = 65535 -- features is kept in 16 bits

local function id_of(url) return redis.sha1hex(url):sub(1, 16) end

local function origin_of(url) return url:match('^https?://[^/]*') end

local ranking, features_format, entry_format, pooling, anchor_at
local weights = {} -- of the pooled features, in their order
local MEAN = ('m'):byte() -- by any other letter, the greatest value holds

local function load_ranking(text)
  ranking = cjson.decode(text)
  setmetatable(ranking.weights, { __index = function() return 0 end })
  for i, name in ipairs(ranking.features) do
    weights[i] = ranking.weights[name] / FULL
    if name == 'anchor' then anchor_at = i end
  end
  features_format = '<' .. string.rep('H', #weights)
  entry_format = HEAD .. features_format
  pooling = { ranking.pooling:byte(1, -1) }
end

-- `via` is "@" and the parent's id, or the name of a seed's source.
local function decode(id, packed)
  local state, kind, paid, tries, crashes, hops, depth, parents, seed_regions, shape, fixed, via, at =
    struct.unpack(HEAD, packed)
  local features = { struct.unpack(features_format, packed, at) }
  at, features[#features] = features[#features], nil
  return { -- in one go, since a table that grows is copied again and again
    id = id, url = packed:sub(at), state = state, kind = kind, paid = paid, tries = tries,
    crashes = crashes, hops = hops, depth = depth, parents = parents, seed_regions = seed_regions,
    shape = shape, fixed = fixed, via = via, features = features,
  }
end

local function encode(e)
  return struct.pack(entry_format, e.state, e.kind, e.paid, e.tries, e.crashes, e.hops, e.depth,
    e.parents, e.seed_regions, e.shape, e.fixed, #e.via, e.via, unpack(e.features)) .. e.url
end

local function find(id)
  local packed = call('HGET', URLS, id)
  return packed and decode(id, packed)
end

local function save(e) call('HSET', URLS, e.id, encode(e)) end

-- A messages.ScoredLink or Candidate, which travel as arrays.
local function candidate(row)
  return {
    url = row[1], site = row[2], region = row[3], shape = row[4], features = row[5] or {},
    kind = row[6] or 'link', priority = row[7] or 0, source = row[8] or '', depth = row[9] or 0,
    seed_regions = row[10] or 0, conditions = row[11] or {}, checked_at = row[12] or 0,
  }
end

local function new_entry(id, found, kind, via, depth)
  local state = host(origin_of(found.url))
  if not state.site then
    set(state, 'site', found.site)
    set(state, 'region', found.region)
  end
  local features = {}
  for i = 1, #weights do features[i] = 0 end
  return {
    id = id, url = found.url, shape = found.shape, kind = KIND[kind], via = via, state = AWAY,
    depth = math.min(depth, FULL), features = features,
    paid = 0, tries = 0, crashes = 0, hops = 0, parents = 0, fixed = 0,
    seed_regions = found.seed_regions,
  }
end

-- A revisit's request headers. Only their values are kept, since a refresh queues every page.
local function save_conditions(id, headers)
  if not next(headers) then return bucket('HDEL', 'validators', id) end
  bucket('HSET', 'validators', id, cmsgpack.pack(headers['If-None-Match'], headers['If-Modified-Since']))
end

local function conditions_of(id)
  local etag, date = cmsgpack.unpack(bucket('HGET', 'validators', id) or '')
  return (etag or date) and { ['If-None-Match'] = etag, ['If-Modified-Since'] = date }
end

local function parent_of(e) return e.via:sub(1, 1) == '@' and find(e.via:sub(2)) end

local handicap -- see traps.lua

-- Many pages that link to a URL speak for it, and the more if its anchor names some of the topic.
local function parentage_odds(e)
  local w, naming = ranking.weights, (e.features[anchor_at] or 0) / FULL
  return log(e.parents > 0 and e.parents or 1) * (w.parents + w.site_wide * naming ^ 0.5)
end

-- `fixed` is a score; or, at 0 or below, it is taken off the log odds that the signals give.
local function score(e)
  local value = e.fixed
  if value <= 0 then
    local w, features, folder, siblings = ranking.weights, e.features, yields_around(e)
    local sum = w.bias - value + w.folder * folder + w.siblings * siblings + parentage_odds(e)
    for i = 1, #weights do sum = sum + weights[i] * features[i] end
    value = 0.999999 / (1 + math.exp(-sum))
  end
  if value < 1 and (e.fixed <= 0 or e.kind == KIND.listing or e.kind == KIND.guess) then value = value / handicap(e) end
  return value + e.paid * PAID
end

-- Give entries their scores in the queues, with one read of the yields and one write an origin.
local function place(entries)
  read_yields(entries)
  local words, best = {}, {}
  for _, e in ipairs(entries) do
    local origin, value = origin_of(e.url), score(e)
    local own = words[origin]
    if own then
      own[#own + 1], own[#own + 2] = value, e.id
      best[origin] = math.max(best[origin], value)
    else
      words[origin], best[origin] = { value, e.id }, value
    end
  end
  for origin, own in pairs(words) do
    call_with('ZADD', queue(origin), own)
    touch_if_best(origin, best[origin])
  end
end

local function mark_queued(e)
  if e.state == QUEUED then return end
  e.state = QUEUED
  add(meta, 'queued', 1)
  if e.kind == KIND.seed and e.paid == 0 then add(meta, 'seeds', 1) end
end

local function enqueue(e)
  mark_queued(e)
  save(e)
  place({ e })
end

local function dequeue(e)
  if e.state ~= QUEUED then return end
  e.state = AWAY
  add(meta, 'queued', -1)
  if e.kind == KIND.seed and e.paid == 0 then add(meta, 'seeds', -1) end
  local origin = origin_of(e.url)
  call('ZREM', queue(origin), e.id)
  touched[origin] = true
end

-- `failed` holds a reasons.Code, a tab and the reason.
local function failure_code(id) return (call('HGET', CRAWL .. 'failed', id) or ''):match('^%a*') end

-- Queue an entry as if it had never been tried.
local function requeue(e)
  dequeue(e)
  e.paid, e.tries, e.crashes, e.hops = 0, 0, 0, 0
  call('HDEL', CRAWL .. 'failed', e.id)
  enqueue(e)
end

-- For what gave no page last time: each refresh has half the hope of the one before.
local function requeue_lower(e)
  call('SADD', CRAWL .. 'doubtful', e.id) -- another failure of it says nothing of its host
  e.paid = 0
  read_yields({ e })
  e.fixed = (e.fixed > 0 and e.fixed or score(e)) / 2
  requeue(e)
end

local function count_request(e, count)
  local state = host(origin_of(e.url))
  set(meta, 'spent', math.max(meta.spent + count, 0))
  add(meta, 'region' .. state.region, count)
  if e.kind == KIND.revisit then return add(meta, 'room', -count) end
  call('HINCRBY', CRAWL .. 'sites', state.site, count)
end

-- Take the URL out of its queue, and count it against the budget.
local function charge(e)
  dequeue(e)
  if e.paid == 0 then count_request(e, 1) end
  e.paid = 1
end

local function give_back(e)
  if e.paid == 1 then count_request(e, -1) end
  e.paid = 0
end

-- A wrong guess is nobody's loss, so it is neither listed nor tried again.
local function fail(e, reason, code)
  e.state = FAILED
  save(e)
  if e.kind == KIND.guess then return end
  call('HSET', CRAWL .. 'failed', e.id, (code or 'failed') .. '\t' .. reason)
end

-- A link that acts. Its method says nothing against a URL that a page has linked to plainly.
local function skip_action(row, parent)
  local link, code, reason = candidate(row[1]), row[2], row[3]
  local id = id_of(link.url)
  local e = find(id)
  if e and (e.state == AWAY or e.depth == 0 or parent and code == 'method') then return end
  e = e or new_entry(id, link, 'link', parent and '@' .. parent.id or '', parent and parent.depth + 1 or 1)
  dequeue(e)
  fail(e, reason, code)
end

-- First in, first out: each number is lower than all before it, and above 0.
local function next_in_line()
  add(meta, 'line', 1)
  return 1 / (1 + meta.line)
end

-- Add a link's features to those of the earlier links to its URL. Returns the gain in log odds.
local function pool(e, features)
  if not features[1] then return 0 end
  local pooled, count = e.features, e.parents
  local gain = -parentage_odds(e)
  count = count < FULL and count + 1 or FULL
  for i = 1, #features do
    local new, old = features[i], pooled[i]
    new = new < 0 and 0 or new > 1 and FULL or new * FULL
    new = 0.5 + (pooling[i] == MEAN and old + (new - old) / count or old > new and old or new)
    new = new - new % 1
    pooled[i], gain = new, gain + weights[i] * (new - old)
  end
  e.parents = count
  return gain + parentage_odds(e)
end

-- A link has features to be scored by, or else a priority.
local function first_offer(id, row, parent)
  local link = candidate(row)
  local e = new_entry(id, link, link.kind, '@' .. parent.id, parent.depth + 1)
  e.fixed = meta.fifo == 1 and next_in_line() or link.priority
  if e.kind == KIND.listing and parent.kind ~= KIND.listing and link.url:find('sitemap') then
    local state = host(origin_of(link.url))
    set(state, 'sitemap', state.sitemap or id)
  end
  if e.kind == KIND.guess then call('SADD', CRAWL .. 'guesses:' .. origin_of(link.url), id) end
  if e.fixed == 0 and parent.kind == KIND.revisit then e.fixed = -NEWS end
  pool(e, link.features)
  mark_queued(e)
  return e
end

-- True if the URL is to be scored again now. A small gain waits for rescore(), and a loss for
-- demote_stale().
local function further_offer(e, row, parent)
  if row[6] == 'guess' then
    local is_better = e.kind == KIND.guess and row[7] > e.fixed
    if is_better then e.fixed = row[7] end
    return is_better
  end
  if parent.depth + 1 < e.depth then e.depth, e.via = parent.depth + 1, '@' .. parent.id end
  local offered, was_last = row[7] or 0, e.fixed > 0 and e.fixed < LAST
  local is_last = offered > 0 and offered < LAST
  -- A stored page offers its links again when other languages are asked for.
  if e.kind == KIND.link and is_last ~= was_last and (is_last or parent.is_restored) then
    e.fixed = offered
    pool(e, row[5] or {})
    return true
  end
  return pool(e, row[5] or {}) >= LEAST_GAIN and e.fixed <= 0
end

-- A plain link undoes the skipping of a URL for its method.
local function is_acquitted(id, packed, parent)
  return packed:byte(1) == FAILED and parent.kind ~= KIND.listing
    and failure_code(id) == 'method' and call('HDEL', CRAWL .. 'failed', id)
end

-- A guess, be it queued or given up, makes way when its URL is really linked to or named.
local function is_open_guess(e) return e.kind == KIND.guess and (e.state == FAILED or e.state == QUEUED and e.paid == 0) end

-- Whether a guessed folder's page is known by another address.
local function has_alias(url)
  if url:sub(-1) ~= '/' then return false end
  local ids = {}
  for i, name in ipairs({ 'index.html', 'index.htm', 'index.php' }) do ids[i] = id_of(url .. name) end
  for _, packed in ipairs(call('HMGET', URLS, id_of(url:sub(1, -2)), unpack(ids))) do
    if packed then return true end
  end
end

-- All of a page's links are read in one command, and written in one.
local function offer_links(outcome, parent)
  local rows, ids, written, moved = outcome.links or {}, {}, {}, {}
  for i = 1, #rows do ids[i] = id_of(rows[i][1]) end
  local stored, seen = call_with('HMGET', URLS, ids), {}
  for i, id in ipairs(ids) do
    local packed, e = stored[i], nil
    local is_guess = rows[i][6] == 'guess'
    if packed and packed:byte(2) == KIND.guess and not (is_guess or seen[id]) then
      local guess = decode(id, packed)
      if is_open_guess(guess) then
        dequeue(guess)
        packed = false
      end
    end
    if seen[id] then -- a page counts once
    elseif is_guess and not packed and has_alias(rows[i][1]) then
    elseif packed and packed:byte(1) == QUEUED then
      e = decode(id, packed)
      if further_offer(e, rows[i], parent) then moved[#moved + 1] = e end
    elseif not packed or not is_guess and is_acquitted(id, packed, parent) then
      e = first_offer(id, rows[i], parent)
      moved[#moved + 1] = e
    end
    if e then
      e.seed_regions, seen[id] = bit.bor(e.seed_regions, parent.seed_regions), true
      written[#written + 1], written[#written + 2] = id, encode(e)
    end
  end
  call_with('HSET', URLS, written)
  place(moved)
  for _, link in ipairs(outcome.skipped or {}) do skip_action(link, parent) end
end

-- Past the cap the worst URLs are forgotten, so a better link to one can bring it back.
local function trim()
  if meta.queued > meta.cap and meta.capped == 0 then -- only now is `worst` worth its upkeep
    set(meta, 'capped', 1)
    for _, name in ipairs({ 'best', 'resting' }) do
      for _, origin in ipairs(call('ZRANGE', CRAWL .. name, 0, -1)) do touched[origin] = true end
    end
  end
  for _ = 1, math.min(meta.queued - meta.cap, 5000) do
    rank_touched()
    local origin, worst = bottom(CRAWL .. 'worst')
    if worst >= 1 then return end
    local e = find((bottom(queue(origin))))
    dequeue(e)
    e.state = DONE
    if e.kind == KIND.revisit then save(e) else call('HDEL', URLS, e.id) end
    add(meta, 'dropped', 1)
  end
end

-- Scores fall with each miss nearby, and with each poor link. So an origin's best URLs are scored
-- again before one is leased, until one holds its place. Returns it and its score, unless any fell.
local rechecks = 200 -- left in this call
local function demote_stale(origin)
  local fell = false
  while true do
    local id, held = top(queue(origin))
    local e = find(id)
    read_yields({ e })
    local value = rechecks > 0 and score(e) or held
    if value >= 0.9 * held then return not fell and e, held end
    call('ZADD', queue(origin), value, id)
    touched[origin], fell, rechecks = true, true, rechecks - 1
  end
end

-- Score about `count` entries again under the current yields; the sweep goes on from call to call.
local function rescore(count)
  local found = call('HSCAN', URLS, meta.cursor or '0', 'COUNT', count)
  local flat, queued = found[2], {}
  for i = 1, #flat, 2 do
    if flat[i + 1]:byte(1) == QUEUED then queued[#queued + 1] = decode(flat[i], flat[i + 1]) end
  end
  for _, e in ipairs(queued) do touched[origin_of(e.url)] = true end
  place(queued)
  set(meta, 'cursor', found[1])
  set(meta, 'stale', math.max(meta.stale - math.max(#flat / 2, 1), 0))
end
