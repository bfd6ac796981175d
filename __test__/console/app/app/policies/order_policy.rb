class OrderPolicy < ApplicationPolicy
  def update? = record.user_id == user.id
  def audit? = user.api_token
  def eligible_for_refund? = record.status == "paid"
end
