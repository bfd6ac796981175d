import { expect, test } from 'bun:test';

import { chunk } from '../../js/index.mjs';
import { lines } from '../symbols/check';
import { expectInvariants } from './invariants';

const sections = (chunks) =>
  Object.fromEntries(chunks.map((it) => [it.identifier, it.ranges.map((range) => range.join('-')).join(' ')]));

const model = lines(
  'module Shop', // 1
  '  # An order.',
  '  class Order < ApplicationRecord',
  '    include Auditable',
  '    # Who placed it.', // 5
  '    belongs_to :user',
  '    validates :total,',
  '              presence: true',
  '    has_many :items do',
  '      def extra; end', // 10
  '    end',
  '    before_save :round',
  '    scope :late, -> {',
  '      where(<<~SQL)',
  '        end', // 15
  '      SQL',
  '    }',
  '    with_options if: :paid? do',
  '      validates_presence_of :paid_at',
  '    end', // 20
  '    STATES = %w[new paid]',
  '    def paid? = paid_at.present?',
  '    private def round',
  '      self.total = total.round',
  '    end', // 25
  '  end',
  'end',
);

const controller = lines(
  'class OrdersController < ApplicationController', // 1
  '  before_action :load',
  '',
  '  # GET /orders',
  '  def index', // 5
  '    if params[:late]',
  '      render json: []',
  '    end',
  '  end',
  '  def show = render(plain: <<~TEXT)', // 10
  '    end',
  '  TEXT',
  '  private def own; end',
  '  if Rails.env.development?',
  '    def debug; end', // 15
  '  end',
  '  def self.routes; end',
  '  private',
  '  def load; end',
  'end', // 20
);

test('a model is cut into its sections', async () => {
  const unit = { type: 'model', identifier: 'Shop::Order', source_code: model, metadata: { table: 'orders' } };
  const { chunks } = await chunk({ unit, threshold: 10 });
  expect(Object.entries(sections(chunks))).toEqual([
    ['Shop::Order#summary', '1-4 21-21 26-27'],
    ['Shop::Order#associations', '5-6 9-11'],
    ['Shop::Order#validations', '7-8 18-20'],
    ['Shop::Order#callbacks', '12-12'],
    ['Shop::Order#scopes', '13-17'],
    ['Shop::Order#methods', '22-25'],
  ]);
  expect(chunks[3]).toMatchObject({
    chunk_type: 'callbacks',
    parent_identifier: 'Shop::Order',
    parent_type: 'model',
    content: '    before_save :round',
    file_path: null,
    context: 'Shop::Order\nmodule Shop\nclass Order < ApplicationRecord',
    metadata: { table: 'orders' },
  });
  expectInvariants(model, chunks);
});

test('a controller is cut into a summary and its actions', async () => {
  const { chunks } = await chunk({ file: 'orders.rb', source: controller, threshold: 10 });
  expect(sections(chunks)).toEqual({
    'OrdersController#summary': '1-2 13-14 16-20',
    'OrdersController#action_index': '4-9',
    'OrdersController#action_show': '10-12',
    'OrdersController#action_debug': '15-15',
  });
  expectInvariants(controller, chunks);
});

test("a unit's type decides, and for a file its superclass or folder", async () => {
  const types = async (args) =>
    (await chunk({ ...args, threshold: 1 })).chunks.map((it) => `${it.parent_type} ${it.chunk_type}`);
  const source = lines('class Admin < User', '  has_many :keys', 'end');
  expect(await types({ file: 'app/models/admin.rb', source })).toEqual(['model summary', 'model associations']);
  expect(await types({ file: 'lib/admin.rb', source })).toEqual(['file class_Admin']);
  expect(await types({ unit: { type: 'service', identifier: 'Order', source_code: model } })).toEqual([
    'service module_Shop',
  ]);
});

test('a section that is too long goes on in parts with a suffix', async () => {
  const methods = Array.from({ length: 80 }, (_, n) => `  def method${n}\n    compute(${n})\n  end`);
  const source = lines('class Big < ActiveRecord::Base', ...methods, 'end');
  const { chunks } = await chunk({ file: 'big.rb', source });
  expect(chunks.slice(0, 3).map((it) => it.identifier)).toEqual(['Big#summary', 'Big#methods', 'Big#methods:2']);
  for (const { content } of chunks.slice(1)) expect(content).toMatch(/^ {2}def [^]* {2}end$/);
  expectInvariants(source, chunks);
});
