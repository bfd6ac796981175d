class Order < ActiveRecord::Base
  belongs_to :user, optional: true
  has_many :line_items

  ActiveRecord::VERSION::MAJOR >= 7 ? enum(:channel, %i[web phone]) : enum(channel: %i[web phone])
  validates :total, numericality: { greater_than: 0 }
end
