class OrderDecorator
  def initialize(order)
    @order = order
  end

  def label = "##{@order.id} (#{@order.status})"
  def price = format("$%.2f", @order.total)
  def in_currency(code) = "#{@order.total} #{code}"
end
