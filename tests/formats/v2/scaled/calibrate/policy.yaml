label_sources: [environment]
