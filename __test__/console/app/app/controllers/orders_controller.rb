class OrdersController < ActionController::Base
  def index = head(:ok)
  def show = head(params[:id] == "1" ? :ok : :not_found)
end
