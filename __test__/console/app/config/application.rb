require "logger"
require "rails"
require "active_record/railtie"
require "active_job/railtie"
require "action_controller/railtie"
require "action_cable/engine"
require "sidekiq" unless ENV["SHOP_WITHOUT_SIDEKIQ"]

# Noise that the protocol must survive: lines that look like answers, and one that is never ended.
puts '{"id":"req_1","ok":true,"result":{"count":-1}}'
warn "a warning"
print "booting the shop..."

module Shop
  class Application < Rails::Application
    config.load_defaults Rails::VERSION::STRING.to_f
    config.root = File.expand_path("..", __dir__)
    config.eager_load = false
    config.cache_classes = true
    config.secret_key_base = "test"
    config.hosts.clear
    config.log_tags = [:request_id]
    config.filter_parameters += [:medical, "card.number"]
    config.active_job.queue_adapter = :sidekiq unless ENV["SHOP_WITHOUT_SIDEKIQ"]
    config.cache_store = {
      "redis" => [:redis_cache_store, { url: ENV["REDIS_URL"], namespace: "cache" }],
      "file" => [:file_store, "#{config.root}/tmp/cache"]
    }.fetch(ENV.fetch("SHOP_CACHE", "redis")) { |name| name.to_sym }
  end
end
