# Formatting and reading times, and Ruby's Date.

class Time
  MONTHS = %w[January February March April May June July August September October November December].freeze
  DAYS = %w[Sunday Monday Tuesday Wednesday Thursday Friday Saturday].freeze
  SHORTHANDS = { 'F' => '%Y-%m-%d', 'T' => '%H:%M:%S', 'X' => '%T', 'D' => '%m/%d/%y', 'x' => '%D', 'R' => '%H:%M',
                 'c' => '%a %b %e %T %Y', 'r' => '%I:%M:%S %p' }.freeze

  def self.parse(text)
    match = text.match(%r{\A\s*(\d{4})[-/]?(\d\d?)[-/]?(\d\d?)(?:[T ](\d\d?):(\d\d)(?::(\d\d)(\.\d+)?)?)?\s*(Z|UTC|GMT|[-+]\d\d:?\d\d)?\s*\z})
    Shell.unsupported(ArgumentError, 'this shell reads only times such as 2024-01-31 12:00:00 +0100') unless match
    parts = match[1..6].map(&:to_i) << (match[7].to_f * 1e6).round
    return local(*parts) unless match[8]
    match[8].size > 3 ? (utc(*parts) - __offset(match[8])).localtime : utc(*parts)
  end

  def self.iso8601(text) = parse(text)

  def self.__offset(text)
    digits = text.delete(':')
    (digits[1, 2].to_i * 3600 + digits[3, 2].to_i * 60) * (text.start_with?('-') ? -1 : 1)
  end

  def self.__offset_text(seconds, separator = '')
    format('%s%02d%s%02d', seconds < 0 ? '-' : '+', seconds.abs / 3600, separator, seconds.abs / 60 % 60)
  end

  def zone = utc? ? 'UTC' : Shell.call('__zone', '', to_i)[0]
  def utc_offset = utc? ? 0 : Shell.call('__zone', '', to_i)[1]
  def nsec = usec * 1000
  def to_s = strftime(utc? ? '%F %T UTC' : '%F %T %z')
  alias inspect to_s
  def iso8601(digits = 0) = strftime("%FT%T#{".%#{digits}N" if digits > 0}#{utc? ? 'Z' : '%:z'}")
  def to_time = self
  def to_date = Date.new(year, month, day)

  # Scripts for rowgate 0.1 could reckon with Time.now as with a float.
  def *(other) = to_f * other
  def /(other) = to_f / other
  def round = to_f.round

  def strftime(pattern)
    pattern.gsub(/%([-0^_:]*)(\d*)(.)/) do
      flags, width, letter = $1, $2, $3
      next strftime(SHORTHANDS[letter]) if SHORTHANDS[letter]
      next format('%09d', nsec)[0, width.empty? ? (letter == 'L' ? 3 : 9) : width.to_i] if 'LN'.include?(letter)
      value, digits, pad = __field(letter, flags)
      pad = flags['_'] ? ' ' : flags['0'] || pad || (digits ? '0' : ' ')
      text = value.to_s.rjust(flags['-'] ? 0 : width.empty? ? digits || 0 : width.to_i, pad)
      flags['^'] ? text.upcase : text
    end
  end

  def __field(letter, flags)
    case letter
    when 'Y' then [year, 4]
    when 'C' then [year / 100, 2]
    when 'y' then [year % 100, 2]
    when 'm' then [month, 2]
    when 'd', 'e' then [day, 2, (' ' if letter == 'e')]
    when 'j' then [yday, 3]
    when 'H', 'k' then [hour, 2, (' ' if letter == 'k')]
    when 'I', 'l' then [(hour + 11) % 12 + 1, 2, (' ' if letter == 'l')]
    when 'M' then [min, 2]
    when 'S' then [sec, 2]
    when 's' then [to_i, 1]
    when 'u' then [(wday + 6) % 7 + 1, 1]
    when 'w' then [wday, 1]
    when 'U' then [(yday + 6 - wday) / 7, 2]
    when 'W' then [(yday + 6 - (wday + 6) % 7) / 7, 2]
    when 'B' then MONTHS[month - 1]
    when 'b', 'h' then MONTHS[month - 1][0, 3]
    when 'A' then DAYS[wday]
    when 'a' then DAYS[wday][0, 3]
    when 'p' then hour < 12 ? 'AM' : 'PM'
    when 'P' then hour < 12 ? 'am' : 'pm'
    when 'Z' then zone
    when 'z' then Time.__offset_text(utc_offset, flags[':'] || '')
    else { '%' => '%', 'n' => "\n", 't' => "\t" }[letter] || Shell.unsupported(ArgumentError, "this shell has no %#{letter}")
    end
  end
end

class Date
  include Comparable
  attr_reader :__midnight

  def self.today = Time.now.to_date
  def self.parse(text) = Time.parse(text).to_date

  # `Date.new(millis)` is Java's.
  def self.new(*parts) = parts.size < 2 ? Java::Date.new(*parts) : super

  def initialize(year, month, day = 1) = @__midnight = Time.utc(year, month, day)
  %w[year month day wday yday strftime].each { |name| define_method(name) { |*args| @__midnight.send(name, *args) } }
  def +(days) = (@__midnight + days * 86_400).to_date
  def -(other) = other.is_a?(Date) ? (@__midnight.to_i - other.__midnight.to_i) / 86_400 : self + -other
  def <=>(other) = other.is_a?(Date) ? @__midnight <=> other.__midnight : nil
  def upto(last, &block) = (self..last).each(&block)
  def to_time = Time.local(year, month, day)
  def to_s = strftime('%F')
  def inspect = "#<Date: #{self}>"
end
