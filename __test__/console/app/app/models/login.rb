# A database view that shows a secret under another name.
class Login < ActiveRecord::Base
end
