"""An ordinary Scrapy project, to which T2S has been added."""
