local operation = free_ops[ARGV[1]]
if not operation then
  if meta.id ~= ARGV[4] then return redis.error_reply('NOCRAWL') end
  load_ranking(meta.ranking)
  operation = ops[ARGV[1]]
end
local result = operation()
rank_touched()
save_hashes()
return cjson.encode(result or false)
