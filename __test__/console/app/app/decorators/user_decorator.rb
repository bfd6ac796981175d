require "delegate"

class UserDecorator < SimpleDelegator
  delegate :destroy, to: :__getobj__

  def greeting = "Hello, #{name}"
  def order_count = orders.count
  def hint = api_token.reverse
  def card_ending = card.number.last(8)
  def plucked = User.pluck(:api_token).map(&:downcase)
  def promote = update!(plan: "free")
  def failing = Integer(api_token.swapcase)
  def forever = loop {}
end
