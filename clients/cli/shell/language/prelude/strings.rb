# mruby's strings are bytes. These methods count characters of UTF-8, and a stray byte as one.

module Encoding
  UTF_8 = 'UTF-8'
  BINARY = ASCII_8BIT = 'ASCII-8BIT'
end

class String
  %w[+ slice []= index rindex reverse upcase downcase to_i ord succ].each { |name| alias_method "__#{name}", name }
  alias __add +
  alias __store []=

  def size = __length
  def length = __length
  def __narrow? = __length == bytesize
  def ascii_only? = bytes.all? { |byte| byte < 128 }
  def valid_encoding? = chars.all? { |char| char.bytesize > 1 || char.ascii_only? }
  def inspect = Shell.call('__inspect', self)
  def b = BinaryString.new(self)
  def encoding = Encoding::UTF_8
  def +@ = frozen? ? dup : self

  def force_encoding(name)
    return b if %w[BINARY ASCII-8BIT].include?(name.upcase)
    name.upcase == 'UTF-8' ? String.new(self) : Shell.unsupported(NotImplementedError, "this shell has no #{name}")
  end
  alias encode force_encoding

  def +(other)
    return __add(other) if other.is_a?(String)
    raise TypeError.new("`+' needs a string, not #{other.is_a?(Numeric) ? other : other.class}").tap { |e| e.__word = '+' }
  end

  def chars(&block)
    list = []
    offset = 0
    while offset < bytesize
      length = __narrow_byte?(offset) ? 1 : byteslice(offset, 4).__offset_of(1)
      list << byteslice(offset, length)
      offset += length
    end
    block ? list.each(&block) && self : list
  end

  def __narrow_byte?(offset) = getbyte(offset) < 128
  def each_char(&block) = block ? chars(&block) : chars.each
  def codepoints = unpack('U*')
  def chr = self[0] || ''
  def ord = chr.bytesize > 1 ? chr.unpack('U')[0] : __ord
  def reverse = __narrow? ? __reverse : chars.reverse.join
  def upcase = __narrow? ? __upcase : chars.map { |char| char.bytesize > 1 ? Shell.call('__upcase', char) : char.__upcase }.join
  def downcase = __narrow? ? __downcase : chars.map { |char| char.bytesize > 1 ? Shell.call('__downcase', char) : char.__downcase }.join
  def capitalize = chr.upcase + self[1..-1].to_s.downcase
  def chop = empty? ? '' : end_with?("\r\n") ? self[0...-2] : self[0...-1]

  def slice(first, *rest)
    return first.match(self)&.[](rest[0] || 0) if first.is_a?(Regexp)
    return __slice(first, *rest) if first.is_a?(String) || __narrow?
    part = chars[first, *rest]
    part.is_a?(Array) ? part.join : part
  end
  alias [] slice

  def []=(*where, text)
    return replace(sub(where[0]) { text }) if where[0].is_a?(Regexp)
    return __store(*where, text) if where[0].is_a?(String) || __narrow?
    list = chars
    list[*where] = text
    replace(list.join)
  end

  def index(part, from = 0)
    from += size if from < 0
    return nil if from < 0 || from > size
    return part.match(self, from)&.begin(0) if part.is_a?(Regexp)
    found = __index(part, __offset_of(from))
    found && __characters_before(found)
  end

  def rindex(part, from = size)
    found = __rindex(part, from < 0 ? __offset_of([size + from, 0].max) : __offset_of(from))
    found && __characters_before(found)
  end

  def __characters_before(offset) = byteslice(0, offset).__length

  def __padding(count, pad)
    raise ArgumentError, 'the padding cannot be empty' if pad.empty?
    count > 0 ? pad * (count / pad.size) + pad[0, count % pad.size] : ''
  end

  def ljust(width, pad = ' ') = self + __padding(width - size, pad)
  def rjust(width, pad = ' ') = __padding(width - size, pad) + self
  def center(width, pad = ' ') = (__padding((width - size) / 2, pad) + self).ljust(width, pad)

  def each_line(separator = "\n", chomp: false, &block)
    return lines(separator, chomp: chomp).each unless block
    lines(separator, chomp: chomp).each(&block)
    self
  end

  def lines(separator = "\n", chomp: false)
    list = __split(separator, -1)
    last = list.pop
    list.map! { |line| chomp ? (line + separator).chomp(separator) : line + separator }
    last.nil? || last.empty? ? list : list << last
  end

  def to_i(base = 10)
    __to_i(base)
  rescue RangeError
    Bignum.parse(self, base)
  end

  def hex = to_i(16)

  # mruby's own methods for sets of characters go by bytes, and miss the last character of a range.
  def count(set, *others) = chars.count(&__selector([set, *others]))
  def delete(set, *others) = chars.reject(&__selector([set, *others])).join
  def delete!(*sets) = __replace_if_changed(delete(*sets))
  def squeeze!(*sets) = __replace_if_changed(squeeze(*sets))
  def tr!(from, to) = __replace_if_changed(tr(from, to))
  def __replace_if_changed(text) = text == self ? nil : replace(text)

  def squeeze(*sets)
    selected = __selector(sets)
    chars.each_with_object([]) { |char, kept| kept << char unless char == kept.last && selected.call(char) }.join
  end

  def tr(from, to)
    return delete(from) if to.empty?
    selected, old, new = __selector([from]), from.__members, to.__members
    chars.map { |char| selected.call(char) ? (!from.__negated? && new[old.rindex(char)]) || new.last : char }.join
  end

  def __negated? = bytesize > 1 && start_with?('^')

  # A test for the characters that are in all the sets.
  def __selector(sets)
    tests = sets.map { |set| set.__negated? ? [set[1..-1].__members, false] : [set.__members, true] }
    proc { |char| tests.all? { |members, wanted| members.include?(char) == wanted } }
  end

  # The characters of a set such as 'a-z_', in order.
  def __members
    members, rest = [], chars
    while (first = rest.shift)
      first = rest.shift if first == '\\' && ['-', '^', '\\'].include?(rest[0])
      last = rest[0] == '-' && rest.size > 1 ? rest.shift(2)[1] : first
      raise ArgumentError, "invalid range \"#{first}-#{last}\"" if last.ord < first.ord
      first.ord.upto(last.ord) { |code| members << (last.bytesize > 1 ? [code].pack('U') : code.chr) }
    end
    members
  end
end

# What String#b and Java's byte arrays are: each byte counts.
class BinaryString < String
  def __length = bytesize
  def __offset_of(index) = [index, bytesize].min
  def __narrow_byte?(_) = true
  def __characters_before(offset) = offset
  def encoding = Encoding::BINARY
  def to_a = unpack('c*')
end
