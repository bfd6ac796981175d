class Hit < ActiveRecord::Base
end
