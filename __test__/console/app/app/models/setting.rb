class Setting < ActiveRecord::Base
  validates :value, length: { maximum: 40 }
end
