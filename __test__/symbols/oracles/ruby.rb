# Prints what Ripper finds in each file named on standard input, as JSON rows. Ripper gives no end lines.
require 'json'
require 'ripper'

Scope = Struct.new(:owner, :hidden, :singleton)

class Rows
  attr_reader :rows

  def initialize(file)
    @file = file
    @rows = []
    visit(Ripper.sexp(File.read(file, encoding: 'UTF-8')), Scope.new)
  end

  private

  # Each token under a node, as [type, text, [line, column]].
  def tokens(node)
    return [] unless node.is_a?(Array)
    node[0].is_a?(Symbol) && node[0].start_with?('@') ? [node] : node.flat_map { tokens(_1) }
  end

  def add(scope, name, kind, node, public: !scope.hidden)
    full = [scope.owner&.[](:name), name].compact.join('.')
    @rows << { file: @file, name: full, kind:, public:, owner: scope.owner, singleton: scope.singleton, line: tokens(node)[0][2][0] }
    @rows.last
  end

  def constant(scope, path, kind) = add(Scope.new(scope.owner), tokens(path).map { _1[1] }.join('::'), kind, path)

  def method_kind(scope) = scope.owner ? 'method' : 'function'

  def find(scope, name)
    @rows.reverse_each.find { _1[:owner].equal?(scope.owner) && _1[:singleton] == scope.singleton && _1[:name].split('.').last == name }
  end

  def visit(node, scope)
    case node
    in [:class | :module => kind, path, *, body] then visit(body, Scope.new(constant(scope, path, kind.to_s)))
    in [:sclass, _, body] then visit(body, Scope.new(scope.owner, false, true))
    in [:def, name, *] then add(scope, name[1], method_kind(scope), name)
    in [:defs, receiver, _, name, *]
      owner = tokens(receiver)[0][1]
      qualified = scope.owner || owner == 'self' ? name[1] : "#{owner}.#{name[1]}"
      add(Scope.new(scope.owner, false, true), qualified, qualified.include?('.') ? 'method' : method_kind(scope), name)
    in [:alias, new, old] then define_alias(scope, new, old)
    in [:assign | :opassign, [:var_field, [:@const, *]] | [:const_path_field, *] => path, *, value] then assign(scope, path, value)
    in [:massign, targets, _] then tokens(targets).each { constant(scope, _1, 'const') if _1[0] == :@const }
    in [:vcall, [_, 'private' | 'protected' | 'public' | 'module_function' => word, _]] then scope.hidden = word.start_with?('pr')
    in [:command, [_, word, _], [:args_add_block, arguments, _]] then call(scope, word, arguments, node)
    in [:method_add_arg, [:fcall, [_, word, _]], [:arg_paren, [:args_add_block, arguments, _]]] then call(scope, word, arguments, node)
    in [:method_add_block, [:method_add_arg, [:fcall, *], *] | [:command, *], [_, _, body]] if scope.owner
      visit(body, Scope.new(scope.owner, false, scope.singleton))
    in [:if | :unless | :elsif | :if_mod | :unless_mod | :when | :case, _, *branches] then visit(branches, scope)
    in [:program | :bodystmt | :begin | :else | :rescue, *parts] then visit(parts, scope)
    in [Array | nil, *] then node.each { visit(_1, scope) }
    else nil
    end
  end

  def assign(scope, path, value)
    maker = tokens(value).take(3).map { _1[1] }.join
    kind = { 'Class.new' => 'class', 'Struct.new' => 'class', 'Data.define' => 'class', 'Module.new' => 'module' }[maker]
    row = constant(scope, path, kind || 'const')
    visit(value[2][2], Scope.new(row)) if kind && value[0] == :method_add_block
  end

  def literal(node)
    tokens(node)[0][1] if %i[symbol_literal string_literal dyna_symbol].include?(node[0]) && tokens(node).size == 1
  end

  def define_alias(scope, new, old)
    add(scope, literal(new), method_kind(scope), new, public: find(scope, literal(old))&.[](:public) != false) if literal(new)
  end

  def call(scope, word, arguments, node)
    return unless arguments[0].is_a?(Array)
    case word
    when /\Aattr(_reader|_writer|_accessor)?\z/ then arguments.filter_map { literal(_1) }.each { add(scope, _1, 'property', node) }
    when 'alias_method' then define_alias(scope, *arguments)
    when /\A(private|protected|public)(_constant|_class_method)?\z/
      scope = Scope.new(scope.owner, !word.start_with?('public'), word.end_with?('method') || (scope.singleton unless word.end_with?('constant')))
      arguments.each { literal(_1) ? find(scope, literal(_1))&.store(:public, !scope.hidden) : visit(_1, scope) }
    else visit(arguments[0], scope) if arguments[0][0] == :def
    end
  end
end

exported = ->(row) { row.nil? || (row[:public] && exported.(row[:owner])) }
rows = $stdin.readlines(chomp: true).flat_map { Rows.new(_1).rows }
puts JSON.generate(rows.map { _1.slice(:file, :name, :kind, :line).merge(exported: exported.(_1)) })
