class ChargeJob < ActiveJob::Base
  queue_as :billing

  def perform(_order_id, token, options = {})
    raise ArgumentError, "the gateway refused #{token} for #{options.inspect}"
  end
end
