-- What the pages fetched so far have yielded: by folder, by form of query, and by the page or the
-- engine that they came from. A tally is relevance and pages, and the latest count most.
local YIELDS = CRAWL .. 'yields'
local FADING = 0.9 -- so a worked-out folder is left after a few misses, however good it was
local FEW_PAGES = 2 -- a tally starts as this many pages with the yield of the one above it
local FOLDER_LEVELS = 6
local FLOOR = 0.003

local log = math.log
local tallies, folder_yields, folder_levels, folders, forms = {}, {}, {}, {}, {} -- for this call

-- read_yields() has fetched it.
local function tally(key)
  if not tallies[key] then return 0, 0 end
  return struct.unpack('<ff', tallies[key])
end

local function smoothed(key, above)
  local relevance, pages = tally(key)
  return (relevance + FEW_PAGES * above) / (pages + FEW_PAGES)
end

local function folder_of(e)
  folders[e.url] = folders[e.url] or e.url:match('^[^?]*/')
  return folders[e.url]
end

-- The origin and the names in a URL's query, or false. A "?share=" gives copies in every folder.
local function form_of(e)
  if forms[e.url] == nil then
    local at = e.url:find('?', 9, true)
    forms[e.url] = at and e.url:match('^[^/]*//[^/]*') .. e.url:sub(at):gsub('=[^&]*', ''):gsub('%d', '') or false
  end
  return forms[e.url]
end

-- The host's root, and each folder from there down.
local function levels_of(folder)
  if not folder_levels[folder] then
    local levels, at = {}, folder:find('/', 9, true)
    while at and #levels < FOLDER_LEVELS do
      levels[#levels + 1] = folder:sub(1, at)
      at = folder:find('/', at + 1, true)
    end
    folder_levels[folder] = levels
  end
  return folder_levels[folder]
end

-- Fetch in one command the tallies that these entries' scores will need.
local function read_yields(entries)
  local keys = {}
  local function want(key)
    if key and tallies[key] == nil then keys[#keys + 1], tallies[key] = key, false end
  end
  for _, e in ipairs(entries) do
    for _, level in ipairs(levels_of(folder_of(e))) do want(level) end
    want(e.via)
    want(form_of(e))
  end
  for i, packed in ipairs(call_with('HMGET', YIELDS, keys)) do tallies[keys[i]] = packed end
end

local function usual_yield() return (meta.relevance + 0.5) / (meta.tried + 1) end

local function folder_yield(folder)
  if not folder_yields[folder] then
    local value = usual_yield()
    for _, level in ipairs(levels_of(folder)) do value = smoothed(level, value) end
    folder_yields[folder] = value
  end
  return folder_yields[folder]
end

-- The logs of two ratios: the folder's yield to the crawl's, and that of the links found with the
-- URL to the folder's. A form of query counts as a folder below the URL's own.
local function yields_around(e)
  local value = smoothed(form_of(e), folder_yield(folder_of(e)))
  return log((value + FLOOR) / (usual_yield() + FLOOR)), log((smoothed(e.via, value) + FLOOR) / (value + FLOOR))
end

-- A copy, a stub, or a URL that gave no page, counts as a miss.
local function note_yield(e, relevance)
  read_yields({ e })
  local keys, written = { e.via, unpack(levels_of(folder_of(e))) }, {}
  keys[#keys + 1] = form_of(e) or nil
  for i, key in ipairs(keys) do
    local sum, pages = tally(key)
    tallies[key] = struct.pack('<ff', FADING * sum + relevance, FADING * pages + 1)
    written[2 * i - 1], written[2 * i] = key, tallies[key]
  end
  call('HSET', YIELDS, unpack(written))
  add(meta, 'relevance', relevance)
  add(meta, 'tried', 1)
  folder_yields = {}
end
