# JRuby's way to Java, and the classes of the JDK that scripts use. HBase's own are in ../../java/.

module Java
  CLASSES = {}

  class << self
    # A class by its simple name, or nil.
    def simple(name) = CLASSES[name] || (path(name) if Shell.call('__known?', name))

    # A package, or a class that is not written in Ruby. It is a module, as only those take `::`.
    def path(name)
      CLASSES[name.split('.').last] || Module.new.extend(Path).tap { |made| made.__path = name }
    end

    def const_missing(name) = path(name.to_s)
    def method_missing(name) = path(name.to_s)

    # JRuby also knows `getTime` as `get_time`.
    def camel_case(name)
      name = name.to_s
      return name unless name.include?('_')
      first, *rest = name.split('_')
      name == name.upcase ? name : first + rest.map(&:capitalize).join
    end
  end

  module Path
    attr_accessor :__path

    def to_s = __path
    def inspect = __path
    def __plain = Shell.unsupported(NameError, "this shell has no #{__path}")
    def const_missing(name) = method_missing(name)

    # Every object has methods of these names, which also occur in Java's.
    %i[Integer Float String Array snapshot status version format com org java].each do |name|
      define_method(name) { |*args| method_missing(name, *args) }
    end

    def method_missing(name, *args)
      last = __path.split('.').last
      name = Java.camel_case(name)
      args = args.map { |arg| arg.is_a?(Number) && name == 'toBytes' ? arg.bytes : arg }
      result = Shell.send_to(last, name, args) do
        is_member = args.empty? && name != 'new' && (last == last.downcase || name[0] != name[0].downcase)
        is_member ? Java.path("#{__path}.#{name}") : Shell.refuse_method(self, name)
      end
      last == 'Bytes' && %w[toBytes toBytesBinary add].include?(name) ? result.b : result
    end
  end

  module Aliases
    def method_missing(name, *args)
      known = [Java.camel_case(name), Java.camel_case("get_#{name}")].find { |other| respond_to?(other) }
      known ? __send__(known, *args) : Shell.refuse_method(self, name.to_s)
    end
  end

  class Base
    include Aliases
    extend Aliases

    def toString = to_s
    def inspect = "#<#{self.class}: #{self}>"
  end

  # A number whose Java type decides its bytes.
  class Number < Base
    FORMATS = { 'long' => 'q>', 'int' => 'l>', 'integer' => 'l>', 'short' => 's>', 'float' => 'g', 'double' => 'G' }.freeze

    def initialize(value, type)
      @value = value
      @format = FORMATS[type.to_s.split(/[.:]/).last.downcase] || Shell.unsupported(TypeError, "this shell has no Java type #{type}")
    end

    def bytes = [@value].pack(@format)
    def __plain = @value
    def to_i = @value.to_i
    def to_s = @value.to_s
  end

  class Long < Base
    MAX_VALUE = 9223372036854775807
    MIN_VALUE = -MAX_VALUE - 1

    def self.parseLong(text) = Integer(text, 10)
    def self.valueOf(value) = value.is_a?(String) ? parseLong(value) : value
    def self.new(value) = valueOf(value)
    def self.toString(value) = value.to_s
  end

  class Int < Base
    MAX_VALUE = Integer::MAX_VALUE
    MIN_VALUE = Integer::MIN_VALUE

    def self.parseInt(text) = Integer(text, 10)
    def self.new(value) = Number.new(Long.valueOf(value), :int)
    def self.valueOf(value) = Long.valueOf(value)
  end
  CLASSES['Integer'] = Int

  class HConstants < Base
    FOREVER = ALL_VERSIONS = Integer::MAX_VALUE
    LATEST_TIMESTAMP = Long::MAX_VALUE
  end

  class System < Base
    def self.currentTimeMillis = Time.now.then { |now| now.to_i * 1000 + now.usec / 1000 }
    def self.getenv(name) = ENV[name]
    def self.exit(status) = Shell.main.exit(status)
    def self.out = Shell::Output.new('__print').tap { |out| def out.println(value = '') = print("#{value}\n") }
  end

  class ArrayList < Array
    def self.new(items = []) = allocate.concat(items.is_a?(Array) ? items : [])
    def add(item) = push(item) && true
    def get(index) = fetch(index)
  end

  class TimeZone < Base
    attr_reader :id

    def self.getTimeZone(id) = new(id.sub(/\AGMT([-+])(\d\d?):?(\d\d)?\z/) { "#{$1}#{$2.rjust(2, '0')}:#{$3 || '00'}" })
    def self.getDefault = new('')
    def initialize(id) = @id = id
    def __at(millis) = Shell.call('__zone', @id, millis / 1000)
  end

  class ParsePosition < Base
    attr_reader :index

    def initialize(index) = @index = index
  end

  class Date < Base
    include Comparable

    def initialize(millis = System.currentTimeMillis) = @millis = millis
    def getTime = @millis
    def before(other) = self < other
    def after(other) = self > other
    def <=>(other) = other.is_a?(Date) ? @millis <=> other.getTime : nil
    def to_s = SimpleDateFormat.new('EEE MMM dd HH:mm:ss zzz yyyy').format(self)
  end

  class SimpleDateFormat < Base
    NUMBERS = { 'y' => :year, 'M' => :month, 'd' => :day, 'D' => :yday, 'H' => :hour, 'm' => :min, 's' => :sec }.freeze

    def initialize(pattern)
      @parts = pattern.scan(/(([A-Za-z])\2*)|'((?:[^']|'')*)'|(.)/).map do |run, letter, quoted, other|
        run ? [letter, run.size] : other || (quoted.empty? ? "'" : quoted.gsub("''", "'"))
      end
      @zone = TimeZone.getDefault
    end

    def setTimeZone(zone) = (@zone = zone) && nil

    def format(date)
      millis = date.is_a?(Integer) ? date : date.is_a?(Time) ? (date.to_f * 1000).floor : date.getTime
      name, offset = @zone.__at(millis)
      time = Time.at(millis / 1000 + offset).utc
      @parts.map do |letter, count|
        next letter unless count
        next time.strftime(count > 3 ? '%B' : '%b') if letter == 'M' && count > 2
        next time.strftime('%y') if letter == 'y' && count == 2
        case letter
        when 'S' then (millis % 1000).to_s.rjust(count, '0')
        when 'h' then time.strftime("%#{count}I")
        when 'E' then time.strftime(count > 3 ? '%A' : '%a')
        when 'a' then time.strftime('%p')
        when 'z' then name
        when 'Z' then Time.__offset_text(offset)
        when 'X' then offset == 0 ? 'Z' : Time.__offset_text(offset, count > 2 ? ':' : '')[0, count == 1 ? 3 : 6]
        else time.send(NUMBERS[letter] || __refuse(letter)).to_s.rjust(count, '0')
        end
      end.join
    end

    # As in Java, a field that is too large carries over, and text after the date is ignored.
    def parse(text, position = nil)
      match = Regexp.compile("\\A#{@parts.each_index.map { |index| __pattern(index) }.join}", 'i').match(text[(position&.index || 0)..-1])
      return position ? nil : raise(ArgumentError, "Unparseable date: #{text.inspect}") unless match
      fields = @parts.select { |part| part.is_a?(Array) }.map(&:first).zip(match.captures).to_h
      millis = __wall_millis(fields)
      zone = fields['Z'] || fields['X'] || fields['z']
      return Date.new(millis - (zone.size > 3 || zone =~ /\d/ ? Time.__offset(zone) * 1000 : 0)) if zone
      Date.new(millis - @zone.__at(millis - @zone.__at(millis)[1] * 1000)[1] * 1000)
    end

    def __refuse(letter) = Shell.unsupported(ArgumentError, "this shell's SimpleDateFormat has no `#{letter}'")

    def __pattern(index)
      letter, count = @parts[index]
      return Regexp.escape(letter) unless count
      return '(Z|UTC|GMT|[-+]\d\d:?(?:\d\d)?)' if 'ZXz'.include?(letter)
      return '([a-z]+)' if 'Ea'.include?(letter) || (letter == 'M' && count > 2)
      __refuse(letter) unless 'yMdHhmsS'.include?(letter)
      @parts[index + 1].is_a?(Array) ? "(\\d{#{count}})" : '\s*(\d+)'
    end

    def __wall_millis(fields)
      year = (fields['y'] || 1970).to_i
      year += (Time.now.year + 20 - year) / 100 * 100 if fields['y']&.size == 2 && @parts.any? { |l, n| l == 'y' && n && n < 3 }
      month = Time::MONTHS.index { |name| name[0, 3].casecmp?(fields['M'].to_s[0, 3]) } || (fields['M'] || 1).to_i - 1
      hour = fields['h'] ? fields['h'].to_i % 12 + (fields['a']&.upcase == 'PM' ? 12 : 0) : fields['H'].to_i
      hours = ((fields['d'] || 1).to_i - 1) * 24 + hour
      seconds = Time.utc(year + month / 12, month % 12 + 1, 1).to_i + (hours * 60 + fields['m'].to_i) * 60 + fields['s'].to_i
      seconds * 1000 + fields['S'].to_i
    end
  end

  [Long, HConstants, System, ArrayList, TimeZone, ParsePosition, Date, SimpleDateFormat].each do |type|
    CLASSES[type.to_s.split('::').last] = type
  end
end

module Kernel
  %w[java javax org com].each { |name| define_method(name) { Java.path(name) } }

  # A class that the shell lacks fails where it is used.
  def java_import(*names)
    names.flatten.each do |name|
      type = name.is_a?(String) ? Java.path(name) : name
      simple = type.to_s.split(/[.:$]/).last
      next unless simple =~ /\A[A-Z]/
      Object.remove_const(simple) if Object.const_defined?(simple) && simple == 'Date'
      Object.const_set(simple, type) unless Object.const_defined?(simple)
    end
    nil
  end
  alias import java_import

  def to_java(type = nil) = type && is_a?(Numeric) ? Java::Number.new(self, type) : self
  def to_java_bytes = is_a?(String) ? b : self
end

# Only a module of the script's own has anything to include.
def self.include(*modules)
  modules.each { |given| Object.include(given) unless given.equal?(Java) || given.is_a?(Java::Path) }
  nil
end

class String
  def self.from_java_bytes(bytes) = String.new(bytes)
  def getBytes(_charset = nil) = b
  def to_java_string = self
  def toString = self
end
