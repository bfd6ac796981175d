require_relative "application"

# Tests count the boots, and break them, through these files.
File.write(Rails.root.join("boots"), "#{Process.pid}\n", mode: "a")
load Rails.root.join("on_boot.rb") if Rails.root.join("on_boot.rb").exist?
Rails.application.initialize!
