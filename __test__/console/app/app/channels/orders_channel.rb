class OrdersChannel < ActionCable::Channel::Base
  def subscribed = stream_from("orders:1")
  def refresh; end
end
