-- A table with a row for each page is cut into hashes by the first digits of its hexadecimal keys.
-- Redis packs such small hashes, in a third of the memory. ARGV is as in base.lua.
local function bucket(command, name, key, ...)
  return redis.call(command, ARGV[3] .. name .. ':' .. key:sub(1, 4), key:sub(5), ...)
end

