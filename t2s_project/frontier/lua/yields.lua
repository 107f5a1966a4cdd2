-- What the pages fetched so far have yielded: by folder, by the start of their names, and by the
-- page that they were found on. A tally is relevance and pages, and the latest count most.
local YIELDS = CRAWL .. 'yields'
local FADING = 0.9 -- so a worked-out folder is left after a few misses, however good it was
local FEW_PAGES = 2 -- a tally starts as this many pages with the yield of the one above it
local FOLDER_LEVELS = 6
local FLOOR = 0.003

local tallies, folder_yields = {}, {}

local function tally(key)
  local known = tallies[key]
  if not known then
    local packed = call('HGET', YIELDS, key)
    known = packed and { struct.unpack('<ff', packed) } or { 0, 0 }
    tallies[key] = known
  end
  return known
end

local function smoothed(key, above)
  local known = tally(key)
  return (known[1] + FEW_PAGES * above) / (known[2] + FEW_PAGES)
end

-- The folder, and what the URL shares with its like in that folder: "ref-" in "ref-join.html".
local function folder_and_family(url)
  local folder, name = url:match('^([^?]*/)(.*)')
  local start = name:match('^%a*%A')
  return folder, start and folder .. ' ' .. start:gsub('%d', '0')
end

-- The host's root, and each folder from there down.
local function levels_of(folder)
  local levels, at = {}, folder:find('/', 9, true)
  while at and #levels < FOLDER_LEVELS do
    levels[#levels + 1] = folder:sub(1, at)
    at = folder:find('/', at + 1, true)
  end
  return levels
end

local function folder_yield(folder)
  if not folder_yields[folder] then
    local usual = (meta.relevance + 0.5) / (meta.tried + 1)
    local value = usual
    for _, level in ipairs(levels_of(folder)) do value = smoothed(level, value) end
    folder_yields[folder] = { value, math.log((value + FLOOR) / (usual + FLOOR)) }
  end
  return unpack(folder_yields[folder])
end

-- The logs of three ratios: the folder's yield to the crawl's, and to the folder's, those of the
-- URL's family and of the links found with it.
local function yields_around(e)
  local folder, family = folder_and_family(e.url)
  local value, lead = folder_yield(folder)
  local alike = family and math.log((smoothed(family, value) + FLOOR) / (value + FLOOR)) or 0
  return lead, alike, math.log((smoothed(e.via, value) + FLOOR) / (value + FLOOR))
end

-- A copy, or a URL that gave no page, counts as a miss.
local function note_yield(e, relevance)
  local folder, family = folder_and_family(e.url)
  local keys = levels_of(folder)
  keys[#keys + 1] = family
  if e.via:sub(1, 1) == '@' then keys[#keys + 1] = e.via end
  for _, key in ipairs(keys) do
    local old = tally(key)
    tallies[key] = { FADING * old[1] + relevance, FADING * old[2] + 1 }
    call('HSET', YIELDS, key, struct.pack('<ff', unpack(tallies[key])))
  end
  add(meta, 'relevance', relevance)
  add(meta, 'tried', 1)
  folder_yields = {}
end
