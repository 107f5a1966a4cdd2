<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns="http://www.w3.org/2005/Atom" xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/">
  <id>{{ url }}</id>
  <title>T2S: {{ asked.q }}</title>
  <updated>{{ now }}</updated>
  <author><name>T2S</name></author>
  <link rel="self" href="{{ url }}"/>
  <link rel="search" type="application/opensearchdescription+xml" href="{{ base }}opensearch.xml"/>
  <opensearch:totalResults>{{ results.total }}</opensearch:totalResults>
  <opensearch:startIndex>{{ asked.offset }}</opensearch:startIndex>
  <opensearch:itemsPerPage>{{ asked.limit }}</opensearch:itemsPerPage>
  {% for hit in results.hits if hit.url|web_url %}
  <entry>
    <id>{{ hit.url }}</id>
    <title>{{ hit.title or hit.url }}</title>
    <link href="{{ hit.url }}"/>
    <updated>{{ hit.fetched_at }}</updated>
    <category term="{{ hit.cluster }}"/>
    <summary>{{ hit.snippet }}</summary>
  </entry>
  {% endfor %}
</feed>
