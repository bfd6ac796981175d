# The tables and rows that the tests know. Every secret holds the word MARKER.
database = ActiveRecord::Base.connection
database.create_table :users do |t|
  t.string :name, :plan, :password_digest, :api_token, :medical_notes, :nickname
  t.integer :pin_secret
  t.boolean :admin, default: false
  t.json :preferences
  t.timestamps
  t.index :name, unique: true
end
database.create_table :orders do |t|
  t.integer :user_id, :channel
  t.string :status, :note
  t.decimal :total, precision: 10, scale: 2
  t.timestamps null: true
end
database.create_table(:line_items) { |t| t.integer :order_id, :quantity }
database.create_table(:cards) { |t| t.integer(:user_id) && t.string(:brand, :number) }
database.create_table(:settings) { |t| t.string :key, :namespace, :value }
database.create_table(:events) { |t| t.text :body }
database.create_table(:vault) { |t| t.string :label, :private_key } # It has no model.
database.create_table(:api_keys) { |t| t.string :key }
database.create_table :hits do |t|
  t.string :controller, :action
  t.integer :status
  t.float :duration_ms
  t.datetime :created_at
end
database.execute("CREATE VIEW logins AS SELECT id, name, api_token AS handle FROM users")
database.execute("CREATE VIEW plans AS SELECT plan, count(*) AS members FROM users GROUP BY plan")
database.execute("INSERT INTO vault (label, private_key) VALUES ('deploy', 'MARKER-vault')")
database.insert_fixture({ "key" => "MARKER-key" }, "api_keys")

day = ->(number) { Time.utc(2024, 1, number) }
%w[Ada Bob Cy].each.with_index(1) do |name, number|
  User.create!(name: name, plan: number == 1 ? "pro" : "free", admin: number == 1, created_at: day[number], updated_at: day[number],
               password_digest: "MARKER-digest-#{number}", api_token: "MARKER-token-#{number}", medical_notes: "MARKER-notes",
               nickname: "MARKER-nick-#{number}", pin_secret: 770_000 + number, preferences: { theme: "dark" })
end
Card.create!(user_id: 1, brand: "visa", number: "4242-MARKER")
[[1, "paid", 10.5, "web", "drop"], [1, "paid", 60, "phone", nil], [1, "pending", 20, "web", nil],
 [2, "pending", 5.25, "web", "it's 100%"], [99, "refunded", 4.25, "web", nil]].each.with_index(1) do |(user, status, total, channel, note), number|
  Order.create!(user_id: user, status: status, total: total, channel: channel, note: note, created_at: day[number], updated_at: day[number])
end
Order.where(id: 5).update_all(created_at: nil)
[[1, 2], [1, 1], [2, 7]].each { |order, quantity| LineItem.create!(order_id: order, quantity: quantity) }
[["theme", nil, "daylight"], %w[limit shop 10], %w[limit admin 99], ["stripe_secret", nil, "MARKER-stripe"]].each do |key, namespace, value|
  Setting.create!(key: key, namespace: namespace, value: value)
end
[[10, "show", 200, 30], [12, "show", 500, 50], [20, "index", 404, 5], [90, "index", 200, 900]].each do |minutes, action, status, duration|
  Hit.create!(controller: "ItemsController", action: action, status: status, duration_ms: duration, created_at: minutes.minutes.ago)
end
