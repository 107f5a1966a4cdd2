-- What sitemaps say of when their pages changed, and the order of a refresh that follows from it.
-- A date is compared with the one before it, so a site's clock and time zone do not matter.
local LASTMODS = 'lastmods' -- by URL: the seconds, and the sitemap's id
local CHANGED = 1.9 -- up to SEED: above all other revisits
local LEFT_OVER = 1e-6 -- as in refresh.py
local ON_TRIAL = 1.99 -- the score of a sitemap that is read to see if it has dates
local WORTH_A_SITEMAP = 5 -- good pages of one origin that a refresh has no room for

-- Of a revisit, whether or not the refresh has room for it; from 1 up for a good page.
local function urgency(fixed) return fixed < 2 * LEFT_OVER and fixed / LEFT_OVER or fixed end

local function note_lastmods(sitemap, dates)
  local ids, seconds, lifted, is_of_use = {}, {}, {}, false
  for url, date in pairs(dates) do ids[#ids + 1], seconds[#ids + 1] = id_of(url), date end
  local entries = call_with('HMGET', URLS, ids)
  for i, id in ipairs(ids) do
    local packed = entries[i]
    if packed then
      local earlier = bucket('HGET', LASTMODS, id)
      local before = earlier and struct.unpack('<d', earlier) or seconds[i]
      bucket('HSET', LASTMODS, id, struct.pack('<d', math.max(seconds[i], before)) .. sitemap.id)
      local e = packed:byte(2) == KIND.revisit and decode(id, packed)
      local is_good = e and urgency(e.fixed) >= 1
      is_of_use = is_of_use or is_good or not e and packed:byte(1) == DONE
      if is_good and e.state == QUEUED and seconds[i] > before then
        e.fixed, lifted[#lifted + 1] = CHANGED + urgency(e.fixed) / 25, e
        save(e)
      end
    end
  end
  place(lifted)
  if is_of_use then note_earning(sitemap) end
end

-- The sitemap that dates a good page is of use to a refresh, however the page was found.
local function credit_sitemap(e)
  local dated = bucket('HGET', LASTMODS, e.id)
  local sitemap = dated and find(dated:sub(9))
  if sitemap then note_earning(sitemap) end
end

-- The score of a page that is queued again. A change that the last refresh left waiting still counts.
local function revisit_score(e, page)
  bucket('HSETNX', LASTMODS, e.id, struct.pack('<d', page.checked_at))
  local is_waiting = e.state == QUEUED and e.kind == KIND.revisit and urgency(e.fixed) >= CHANGED
  return is_waiting and urgency(e.fixed) or page.priority
end

-- Where many good pages must wait, a sitemap that is yet unread can say which have changed.
local function note_left_over(e)
  if e.fixed >= 1 or urgency(e.fixed) < 1 then return end
  local state = host(origin_of(e.url))
  if not state.sitemap then return end
  add(state, 'left_over', 1)
  local sitemap = state.left_over == WORTH_A_SITEMAP and find(state.sitemap)
  if sitemap and sitemap.state == QUEUED then
    sitemap.fixed = ON_TRIAL
    enqueue(sitemap)
  end
end

local function end_trial(e)
  if e.kind == KIND.listing and e.fixed == ON_TRIAL then e.fixed = 0.25 end
end

-- Changed pages take the room of other revisits, and not the share of new pages.
local function is_put_off(e)
  if e.kind ~= KIND.revisit or e.paid == 1 or e.fixed <= 1 or meta.budget == 0 or meta.room > 0 then return end
  e.fixed = e.fixed * LEFT_OVER
  enqueue(e)
  touched[origin_of(e.url)] = true
  return true
end
