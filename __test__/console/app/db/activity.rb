# Real requests for the log, entries for the cache, and jobs for Sidekiq.
browser = ActionDispatch::Integration::Session.new(Rails.application)
%w[/orders /orders /orders/1 /orders/2 /reports/MARKER-path].each { |path| browser.get(path) }

%w[views/a views/b counts/a].each { |key| Rails.cache.write(key, "MARKER-cached") }

2.times { ReportJob.perform_later("waiting") }
ReportJob.set(wait: 2.hours).perform_later("later", User.first.api_token)
ReportJob.set(wait: 1.hour).perform_later("sooner")
ChargeJob.perform_later(1, "MARKER-argument", { password: "MARKER-option", coupon: "SPRING" })
