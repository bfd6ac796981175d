class FreeShippingEligibility
  def initialize(order)
    @order = order
  end

  def eligible? = @order.total >= 50
end
