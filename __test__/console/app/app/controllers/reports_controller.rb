class ReportsController < ActionController::Base
  def show
    sleep 0.4
    raise "the report failed"
  end
end
