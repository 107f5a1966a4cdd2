<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>T2S</ShortName>
  <Description>Search the pages that T2S has crawled.</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image type="image/svg+xml" width="16" height="16">{{ base }}static/icon.svg</Image>
  <Url type="text/html" method="get" template="{{ base }}search?q={searchTerms}"/>
  <Url type="application/atom+xml" indexOffset="0" template="{{ base }}search.atom?q={searchTerms}&amp;limit={count?}&amp;offset={startIndex?}"/>
  <Url type="application/json" indexOffset="0" template="{{ base }}api/search?q={searchTerms}&amp;limit={count?}&amp;offset={startIndex?}"/>
  <Url type="application/opensearchdescription+xml" rel="self" template="{{ base }}opensearch.xml"/>
</OpenSearchDescription>
