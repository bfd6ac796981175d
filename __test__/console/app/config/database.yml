development:
  url: <%= ENV["DATABASE_URL"] %>
