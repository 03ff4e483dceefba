# Integers beyond 64 bits, and the text of floats.

# Made by literals, `to_i`, `**` and `<<`.
# mruby 3.1's own `+`, `-` and `*` raise a RangeError instead.
class Bignum < Numeric
  def self.operate(left, sign, right)
    digits = Shell.call('__operate', left.to_s, sign, right.to_s)
    return -9223372036854775807 - 1 if digits == '-9223372036854775808'
    fits?(digits) ? digits.__to_i : new(digits)
  end

  # Whether the number fits 64 bits.
  def self.fits?(digits)
    return true if digits.bytesize < 19
    limit = digits.getbyte(0) == 45 ? '-9223372036854775808' : '9223372036854775807'
    digits.bytesize < limit.bytesize || (digits.bytesize == limit.bytesize && digits <= limit)
  end

  def self.parse(text, base)
    sign, digits = text.downcase.delete('_').match(/\A\s*([-+]?)(?:0[xbo])?([#{'0123456789abcdefghijklmnopqrstuvwxyz'[0, base]}]*)/).captures
    operate(digits.chars.inject(0) { |sum, digit| operate(operate(sum, '*', base), '+', digit.__to_i(base)) }, '*', "#{sign}1".__to_i)
  end

  def initialize(digits) = @digits = digits

  %w[+ - *].each do |sign|
    define_method(sign) { |other| other.is_a?(Float) ? to_f.send(sign, other) : Bignum.operate(self, sign, other) }
  end

  def divmod(other)
    quotient = Bignum.operate(self, '/', other)
    rest = self - Bignum.operate(quotient, '*', other)
    rest != 0 && (rest < 0) != (other < 0) ? [Bignum.operate(quotient, '-', 1), rest + other] : [quotient, rest]
  end

  def /(other) = other.is_a?(Float) ? to_f / other : divmod(other)[0]
  def %(other) = divmod(other)[1]
  def **(other) = (1..other).inject(1) { |product, _| self * product }
  def <<(count) = self * 2**count
  def >>(count) = self / 2**count
  def -@ = self * -1
  def abs = self < 0 ? -self : self
  def even? = self % 2 == 0
  def odd? = !even?
  def hash = @digits.hash
  def to_i = self
  def to_f = @digits.to_f
  def inspect = @digits
  def is_a?(type) = type == Integer || super
  def ==(other) = other.is_a?(Numeric) && (self <=> other) == 0
  alias eql? ==

  def <=>(other)
    return to_f <=> other if other.is_a?(Float)
    difference = (self - other).to_s
    difference == '0' ? 0 : difference.start_with?('-') ? -1 : 1
  end

  %w[< <= > >=].each { |sign| define_method(sign) { |other| (self <=> other).send(sign, 0) } }

  %w[& | ^].each do |sign|
    define_method(sign) do |other|
      (high, low), (other_high, other_low) = divmod(1 << 32), other.divmod(1 << 32)
      Bignum.operate(Bignum.operate(high.send(sign, other_high), '*', 1 << 32), '+', low.send(sign, other_low))
    end
  end

  def to_s(base = 10)
    return @digits.dup if base == 10
    return "-#{abs.to_s(base)}" if self < 0
    high, low = divmod(base)
    high.to_s(base) + low.to_s(base)
  end
end

class Integer
  MAX_VALUE = 2**31 - 1
  MIN_VALUE = -2**31

  %w[+ - * / % & | ^ < <= > >= <=> divmod].each do |sign|
    alias_method "__#{sign}", sign
    own = :"__#{sign}"
    define_method(sign) { |other| Bignum === other ? Bignum.new(to_s).__send__(sign, other) : __send__(own, other) }
  end

  alias __power **
  def **(other)
    __power(other)
  rescue RangeError
    Bignum.new(to_s)**other
  end

  alias __shift <<
  def <<(count)
    __shift(count)
  rescue RangeError
    Bignum.operate(self, '*', 2**count)
  end

  alias __chr chr
  def chr(encoding = nil) = encoding ? [self].pack('U') : __chr
  def even? = self % 2 == 0
  def odd? = self % 2 == 1
  def pred = self - 1
  def ord = self
  def fdiv(other) = to_f / other
  def pow(other) = self**other
  def floor(digits = 0) = digits < 0 ? self - self % 10**-digits : self
  def ceil(digits = 0) = digits < 0 ? -(-self).floor(digits) : self
  def truncate(digits = 0) = self < 0 ? ceil(digits) : floor(digits)
  def round(digits = 0) = digits < 0 ? (self + (self <=> 0) * 10**-digits / 2).truncate(digits) : self
  def digits = to_s.reverse.chars.map(&:to_i)
end

# mruby 3.1's instructions compare integers of 63 or 64 bits by their addresses. So rg-mruby-code.c turns `a < b` into
# `a < Comparand | b`, which wraps an integer and thereby forces a call of the method.
class Comparand
  IS_NEEDED = MRUBY_RELEASE_NO < 30_300
  attr_reader :value

  def self.|(other) = IS_NEEDED && Integer === other ? new(other) : other
  def initialize(value) = @value = value
  def |(other) = Comparand | (@value | other)
  def ^(other) = Comparand | (@value ^ other)
end

# mruby's own would compare them as floats.
class Integer
  alias __order <=>
  def <=>(other) = __compare(other) || __order(other)
end

class Range
  alias __cover? cover?

  def cover?(value)
    return __cover?(value) unless Integer === value && Integer === self.begin && Integer === self.end
    (value <=> self.begin) >= 0 && (value <=> self.end) < (exclude_end? ? 0 : 1)
  end

  def include?(value) = String === self.begin && self.end ? to_a.include?(value) : cover?(value)
  alias member? include?
  alias === cover?
end

if Comparand::IS_NEEDED
  [Integer, Float, Bignum, Rational].product(%i[< <= > >= == <=>]).each do |type, sign|
    own = :"__plain#{sign}"
    type.alias_method own, sign
    type.define_method(sign) do |other|
      next __send__(own, other) unless Comparand === other
      Integer === self && sign != :<=> ? __compare(other.value).__send__(own, 0) : __send__(own, other.value)
    end
  end

  # mruby writes these in Ruby, with the same instruction.
  class Integer
    def !=(other) = !(self == Comparand | other)
    def negative? = __compare(0) < 0
    def positive? = __compare(0) > 0
    def abs = negative? ? 0 - self : self
  end

  class Hash
    def ==(other) = Hash === other && size == other.size && keys.all? { |key| other.key?(key) && !(self[key] != other[key]) }
    def key(value) = keys.find { |key| self[key] == Comparand | value }
  end

  module Enumerable
    { min_by: :min, max_by: :max }.each do |name, choice|
      define_method(name) do |&block|
        next to_enum(name) unless block
        to_a.map { |item| [block.call(item), item] }.__send__(choice) { |a, b| a[0] <=> b[0] }&.last
      end
    end

    %i[include? member? count find_index].each do |name|
      own = :"__plain_#{name}"
      alias_method own, name
      define_method(name) { |*items, &block| __send__(own, *items.map { |item| Comparand | item }, &block) }
    end
  end
end

class Float
  alias __to_i to_i
  def to_i = finite? && abs >= 2.0**63 ? Bignum.new('%.0f' % self) : __to_i
  def to_s = Shell.call('__inspect', self)
  alias inspect to_s
end

module Kernel
  alias __integer Integer
  def Integer(value, *base)
    __integer(value, *base)
  rescue RangeError, ArgumentError
    is_long = value.is_a?(String) && value.match?(base[0] == 16 ? /\A(0x)?\h{15,}\z/ : /\A(-?[\d_]{15,}|0x[\h_]{14,})\z/i)
    raise ArgumentError, 'invalid value for Integer()' unless is_long
    Bignum.parse(value, base[0] || { '0x' => 16, '0b' => 2 }[value[0, 2].downcase] || (value[0] == '0' ? 8 : 10))
  end
end
