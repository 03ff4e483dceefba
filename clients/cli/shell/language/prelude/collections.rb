# Loops that Ctrl-C can stop, and the methods of collections that mruby lacks.

class Integer
  def step(last = nil, by = 1)
    return to_enum(:step, last, by) unless block_given?
    raise ArgumentError, 'a step cannot be 0' if by == 0
    number = self
    while last.nil? || (by > 0 ? (number <=> last) <= 0 : (number <=> last) >= 0)
      Shell.tick
      yield number
      break if (number <=> last) == 0
      number += by
    end
    self
  end

  def upto(last, &block) = step(last, 1, &block)
  def downto(last, &block) = step(last, -1, &block)
  def times(&block) = block ? 0.step(self - 1, &block) && self : 0.step(self - 1)
end

class Range
  def each(&block)
    return to_enum(:each) unless block
    return step(1, &block) unless self.begin.is_a?(String)
    text = self.begin
    is_byte = text.bytesize == 1 && self.end.bytesize == 1
    until text.empty? || (order = [text.size, text] <=> [self.end.size, self.end]) > 0 || (order == 0 && exclude_end?)
      Shell.tick
      yield text.dup
      break if order == 0
      text = is_byte ? (text.getbyte(0) + 1).chr : text.succ
    end
    self
  end

  def step(by)
    return to_enum(:step, by) unless block_given?
    raise ArgumentError, "`step' needs a positive step" if by <= 0
    return each_with_index { |text, index| yield text if index % by == 0 } if self.begin.is_a?(String)
    number = self.begin
    while self.end.nil? || (order = number <=> self.end) < 0 || (order == 0 && !exclude_end?)
      Shell.tick
      yield number
      break if order == 0
      number += by
    end
    self
  end

  def to_a
    raise RangeError, 'cannot convert an endless range to an array' if self.end.nil?
    map { |item| item }
  end

  alias __size size
  def size = __size || count
  def length = size
  def empty? = size == 0
end

module Enumerable
  def sum(start = 0) = inject(start) { |total, item| total + (block_given? ? yield(item) : item) }
  def grep_v(pattern) = reject { |item| pattern === item }
  def to_set = Set.new(self)
end

class Enumerator
  def size = count
  def length = count
  def join(separator = '') = to_a.join(separator)
  def reverse = to_a.reverse
end

class Array
  def each
    return to_enum(:each) unless block_given?
    index = -1
    yield self[index] while (index += 1) < size && Shell.tick
    self
  end

  # mruby's recurses in C without a limit.
  alias __join join
  def join(separator = '') = map { |item| item.is_a?(Array) ? item.join(separator) : item }.__join(separator)
  def to_ary = self
end

unless Object.const_defined?(:Set)
  class Set
    include Enumerable

    def initialize(items = [])
      @items = {}
      items.each { |item| add(item) }
    end

    def add(item) = tap { @items[item] = true }
    alias << add
    def add?(item) = include?(item) ? nil : add(item)
    def delete(item) = tap { @items.delete(item) }
    def each(&block) = @items.keys.each(&block)
    def include?(item) = @items.key?(item)
    def size = @items.size
    alias length size
    def empty? = @items.empty?
    def inspect = "#<Set: {#{map(&:inspect).join(', ')}}>"
  end
end
