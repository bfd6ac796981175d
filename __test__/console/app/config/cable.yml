development:
  adapter: <%= ENV.fetch("SHOP_CABLE", "redis") %>
  url: <%= ENV["REDIS_URL"] %>
  channel_prefix: shop
