# Regular expressions, run by PCRE2, and the methods of strings that take them.

class Regexp
  IGNORECASE = 1
  EXTENDED = 2
  MULTILINE = 4
  LETTERS = { 'm' => MULTILINE, 'i' => IGNORECASE, 'x' => EXTENDED }.freeze
  MAX_CACHED = 100

  attr_reader :source, :__groups

  class << self
    # A literal calls this each time that it is evaluated.
    def compile(source, flags = nil, encoding = nil)
      @cache = {} if @cache.nil? || @cache.size > MAX_CACHED
      @cache["#{flags}/#{encoding}/#{source}"] ||= new(source, encoding == 'n' ? "#{flags}n" : flags)
    end

    def escape(text) = text.to_s.chars.map { |char| '.*?+^$|\\(){}[]- #'.include?(char) ? "\\#{char}" : char }.join
    alias quote escape
    def union(*parts) = new(parts.flatten.map { |part| part.is_a?(Regexp) ? part.to_s : escape(part) }.join('|'))
    def last_match(group = nil) = group ? $~ && $~[group] : $~

    def __remember(match)
      Shell.set_global(:$~, match)
      (1..9).each { |group| Shell.set_global(:"$#{group}", match && match[group]) }
      Shell.set_global(:$&, match && match[0])
      match
    end
  end

  def initialize(source, flags = nil)
    @source = source.is_a?(Regexp) ? source.to_s : source
    @flags = flags.is_a?(Integer) ? LETTERS.keys.select { |letter| flags & LETTERS[letter] != 0 }.join : flags == true ? 'i' : flags || ''
    @code, @__groups = Shell.call('__compile', __for_pcre, @flags)
  end

  # PCRE2 reads \h as a space, and has \x{...} for \u.
  def __for_pcre
    return @source unless @source.include?('\\h') || @source.include?('\\u')
    in_class = false
    @source.gsub(Regexp.new('[\\\\]u[{]?([[:xdigit:]]{1,6}(?=[}])|[[:xdigit:]]{4})[}]?|[\\\\].|[\\[\\]]')) do |part|
      in_class = part == '[' if part.size == 1
      $1 ? "\\x{#{$1}}" : part != '\\h' ? part : in_class ? '0-9a-fA-F' : '[0-9a-fA-F]'
    end
  end

  def __matches(text, offset, most)
    Shell.send_to(nil, '__match', [@code, text, offset, most]).map { |ends| MatchData.new(self, text, ends) }
  end

  def match(text, from = 0)
    text = text&.to_s&.dup
    match = Regexp.__remember(text && __matches(text, text.__offset_of(from), 1)[0])
    match && block_given? ? yield(match) : match
  end

  def match?(text) = !text.nil? && !__matches(text.to_s, 0, 1).empty?
  def =~(text) = match(text)&.begin(0)
  def ===(text) = (text.is_a?(String) || text.is_a?(Symbol)) && !match(text).nil?
  def ==(other) = other.is_a?(Regexp) && inspect == other.inspect
  def names = @__groups.keys.sort_by { |name| @__groups[name] }
  def inspect = "/#{@source}/#{@flags}"
  def to_s = "(?#{@flags.delete('n').tr('m', 's')}-#{'six'.delete(@flags.tr('m', 's'))}:#{@source})"
end

class MatchData
  attr_reader :regexp, :string, :__ends

  def initialize(regexp, string, ends)
    @regexp = regexp
    @string = string
    @__ends = ends
  end

  def [](group)
    return to_a[group] if group.is_a?(Range) || (group.is_a?(Integer) && group < 0)
    group = @regexp.__groups.fetch(group.to_s) unless group.is_a?(Integer)
    first = @__ends[2 * group]
    first && first >= 0 ? @string.byteslice(first, @__ends[2 * group + 1] - first) : nil
  end

  def size = @__ends.size / 2
  def to_a = Array.new(size) { |group| self[group] }
  def to_s = self[0]
  def captures = to_a.drop(1)
  def named_captures = @regexp.names.map { |name| [name, self[name]] }.to_h
  def begin(group) = @string.__characters_before(@__ends[2 * group])
  def end(group) = @string.__characters_before(@__ends[2 * group + 1])
  def pre_match = @string.byteslice(0, @__ends[0])
  def post_match = @string.byteslice(@__ends[1], @string.bytesize)
  def inspect = "#<MatchData #{self[0].inspect}>"

  def __expand(text)
    return text unless text.include?('\\')
    text.gsub(/\\(?:(\d)|k<(\w+)>|(&)|\\)/) { $1 ? self[$1.to_i] : $2 ? self[$2] : $3 ? self[0] : '\\' }
  end
end

class String
  ALL_MATCHES = 1 << 40
  alias __split split
  alias __start_with? start_with?

  def =~(pattern) = pattern =~ self
  def match(pattern, from = 0, &block) = (pattern.is_a?(Regexp) ? pattern : Regexp.compile(pattern)).match(self, from, &block)
  def match?(pattern) = (pattern.is_a?(Regexp) ? pattern : Regexp.compile(pattern)).match?(self)
  def start_with?(*starts) = starts.any? { |start| start.is_a?(Regexp) ? (start =~ self) == 0 : __start_with?(start) }

  def __matches(pattern, most)
    pattern = Regexp.compile(pattern.bytes.map { |byte| "\\x{#{byte.to_s(16)}}" }.join, '', 'n') if pattern.is_a?(String)
    pattern.__matches(dup, 0, most)
  end

  def __substitute(pattern, most, replacement, block)
    result = ''
    done = 0
    __matches(pattern, most).each do |match|
      Regexp.__remember(match) if block || most == 1
      text = replacement.is_a?(Hash) ? replacement[match[0]] : replacement ? match.__expand(replacement) : block.call(match[0])
      result << byteslice(done, match.__ends[0] - done) << text.to_s
      done = match.__ends[1]
    end
    result << byteslice(done, bytesize)
  end

  def sub(pattern, replacement = nil, &block) = __substitute(pattern, 1, replacement, block)
  def gsub(pattern, replacement = nil, &block) = __substitute(pattern, ALL_MATCHES, replacement, block)
  def sub!(*args, &block) = __matches(args[0], 1).empty? ? nil : replace(sub(*args, &block))
  def gsub!(*args, &block) = __matches(args[0], 1).empty? ? nil : replace(gsub(*args, &block))

  def scan(pattern)
    found = __matches(pattern, ALL_MATCHES).map do |match|
      item = match.size > 1 ? match.captures : match[0]
      block_given? ? Regexp.__remember(match) && yield(item) : item
    end
    block_given? ? self : found
  end

  def partition(pattern)
    match = __matches(pattern, 1)[0]
    match ? [match.pre_match, match[0], match.post_match] : [dup, '', '']
  end

  def split(pattern = ' ', limit = 0)
    return __split(pattern, limit) unless pattern.is_a?(Regexp) || pattern == ''
    fields = []
    done = 0
    __matches(pattern == '' ? Regexp.compile('') : pattern, ALL_MATCHES).each do |match|
      first, last = match.__ends
      break if limit > 0 && fields.size == limit - 1
      next if first == last && (first == done || first == bytesize)
      fields.push(byteslice(done, first - done), *match.captures.compact)
      done = last
    end
    fields << byteslice(done, bytesize)
    fields.pop while limit == 0 && fields.last == ''
    fields
  end
end

class NilClass
  def =~(_) = nil
end
