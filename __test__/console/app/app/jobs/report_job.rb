class ReportJob < ActiveJob::Base
  def perform(*words); end
end
