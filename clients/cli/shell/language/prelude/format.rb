# sprintf. mruby's own counts bytes, rounds floats inexactly, and knows no big integers.

module Kernel
  alias __sprintf sprintf

  def sprintf(pattern, *values)
    given = values.size
    take = -> { values.empty? ? raise(ArgumentError, "the format needs more than #{given} values") : values.shift }
    pattern.gsub(/%(?:<(\w+)>|(\d+)\$)?([-+ 0#]*)(\d+|\*)?(?:\.(\d*))?(?:<(\w+)>)?(?:\{(\w+)\}|(.))/m) do
      name, position, flags, width, precision, letter = $1 || $6 || $7, $2, $3, $4, $5, $8 || 's'
      next '%' if letter == '%'
      width = width == '*' ? take.call : width.to_i
      raise ArgumentError, 'a width can be at most 64 MiB' if width > 1 << 26
      value = name ? values[0].fetch(name.to_sym) : position ? values.fetch(position.to_i - 1) : take.call
      Shell.format(value, width < 0 ? "#{flags}-" : flags, width.abs, precision&.to_i, letter)
    end
  end
  alias format sprintf
end

class String
  def %(values) = values.is_a?(Array) ? sprintf(self, *values) : sprintf(self, values)
end

def Shell.format(value, flags, width, precision, letter)
  if 'spc'.include?(letter)
    text = letter == 'p' ? value.inspect : letter == 'c' && value.is_a?(Integer) ? [value].pack('U') : value.to_s
    text = text[0, precision] if precision
  elsif 'feg'.include?(letter) || (value.is_a?(Integer) && !Bignum.fits?(value.to_s))
    base = { 'x' => 16, 'X' => 16, 'o' => 8, 'b' => 2 }[letter] || 10
    text = 'feg'.include?(letter) ? call('__format_float', Float(value), precision || 6, letter) : value.to_s(base)
    text = text.upcase if letter == 'X'
    sign = text.start_with?('-') ? '-' : flags['+'] || flags[' '] || ''
    text = sign + text.delete_prefix('-').rjust(flags['0'] && !flags['-'] ? width - sign.size : 0, '0')
  else
    return __sprintf("%#{flags}#{width if width > 0}#{".#{precision}" if precision}#{letter}", value)
  end
  flags['-'] ? text.ljust(width) : text.rjust(width)
end
