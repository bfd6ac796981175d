# The tables of Solid Queue 1, GoodJob 4 and Solid Cache 1, with the columns of their published schemas
# that the console reads, and a job in each state.
database = ActiveRecord::Base.connection
insert = ->(table, row) { database.insert_fixture(row.stringify_keys, table.to_s) }
payload = ->(name, *arguments) { { "job_class" => name, "arguments" => arguments } }
charge = payload["ChargeJob", 1, "MARKER-argument"]
now = Time.now.utc

database.create_table :solid_queue_jobs do |t|
  t.string :queue_name, :class_name, :active_job_id
  t.text :arguments
  t.datetime :scheduled_at, :finished_at, :created_at
end
%w[ready scheduled blocked claimed failed].each do |kind|
  database.create_table "solid_queue_#{kind}_executions" do |t|
    t.bigint :job_id
    t.string :queue_name if %w[ready scheduled blocked].include?(kind)
    t.datetime :scheduled_at if kind == "scheduled"
    t.text :error if kind == "failed"
    t.datetime :created_at
  end
end
database.create_table(:solid_queue_pauses) { |t| t.string :queue_name }
insert[:solid_queue_pauses, { queue_name: "billing" }]
{
  ready: ["default", payload["ReportJob", "waiting"], { queue_name: "default" }],
  scheduled: ["default", payload["ReportJob", "later"], { queue_name: "default", scheduled_at: now + 3600 }],
  failed: ["billing", charge, { error: { exception_class: "ArgumentError", message: "refused MARKER-argument" }.to_json }]
}.each.with_index(1) do |(kind, (queue, job, execution)), id|
  insert[:solid_queue_jobs, { id: id, queue_name: queue, class_name: job["job_class"], active_job_id: "job-#{id}", arguments: job.to_json }]
  insert["solid_queue_#{kind}_executions", { job_id: id, created_at: now - 600, **execution }]
end

database.create_table :good_jobs, id: database.adapter_name == "PostgreSQL" ? :uuid : :string, default: nil do |t|
  t.text :queue_name, :error
  t.json :serialized_params
  t.column :active_job_id, database.adapter_name == "PostgreSQL" ? :uuid : :string
  t.string :retried_good_job_id
  t.datetime :scheduled_at, :performed_at, :finished_at, :created_at, :updated_at
end
[
  { queue_name: "default", serialized_params: payload["ReportJob", "waiting"], scheduled_at: now - 600 },
  { queue_name: "default", serialized_params: payload["ReportJob", "later"], scheduled_at: now + 3600 },
  { queue_name: "billing", serialized_params: charge, performed_at: now, finished_at: now, error: "ArgumentError: refused MARKER-argument" }
].each.with_index(1) do |row, number|
  id = "00000000-0000-0000-0000-00000000000#{number}"
  row[:serialized_params] = row[:serialized_params].to_json if database.try(:mariadb?)
  insert[:good_jobs, { id: id, active_job_id: id, created_at: now, updated_at: now, **row }]
end

database.create_table :solid_cache_entries do |t|
  t.binary :key, :value
  t.integer :byte_size
  t.datetime :created_at
end
%w[views/a views/b counts/a].each { |key| insert[:solid_cache_entries, { key: key, value: "MARKER", byte_size: 100, created_at: now }] }
