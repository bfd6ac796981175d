class User < ActiveRecord::Base
  has_many :orders
  has_many :line_items, through: :orders
  has_one :card

  attribute :preferences, :json # MariaDB has no JSON type.

  validates :name, presence: true
  validates :api_token, uniqueness: true
  validates :plan, inclusion: { in: %w[free pro] }
  validate(on: :upgrade) { errors.add(:plan, "must be pro") unless plan == "pro" }
  validate { errors.add(:base, "ask for #{api_token.reverse}") if name == "reveal" }
  validate { raise "cannot check #{api_token.downcase}" if name == "raise" }
  validate { Setting.create!(key: "written by a validation") if name == "write" }
end
