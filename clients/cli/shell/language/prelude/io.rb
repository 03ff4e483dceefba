# The standard streams, which are the shell's, and reading files by lines.

module Shell
  module Writing
    def print(*values) = values.each { |value| write(value.to_s) } && nil
    def printf(pattern, *values) = print(sprintf(pattern, *values))
    def <<(value) = tap { print(value) }

    def puts(*values)
      write("\n") if values.empty?
      values.each do |value|
        next value.each { |item| puts(item) } if value.is_a?(Array)
        text = value.to_s
        write(text.end_with?("\n") ? text : "#{text}\n")
      end
      nil
    end
  end

  module Reading
    def each_line(chomp: false)
      return Enumerator.new { |out| each_line(chomp: chomp) { |line| out << line } } unless block_given?
      while Shell.tick && (line = gets)
        yield chomp ? line.chomp : line
      end
      self
    end

    def each(&block) = each_line(&block)
    def readlines(chomp: false) = [].tap { |lines| each_line(chomp: chomp) { |line| lines << line } }
    def readline = gets || raise(EOFError, 'end of file reached')
  end

  class Output
    include Writing
    attr_accessor :sync

    def initialize(function) = @function = function
    def write(text) = Shell.call(@function, text.to_s) || text.to_s.bytesize
    def flush = self
  end

  class Input
    include Reading

    def gets = Shell.call('__gets')&.+("\n")
    def read = readlines.join
  end

  # mruby's own buffer would mix offsets in bytes with those in characters.
  module Buffering
    CHUNK_BYTES = 8192

    def __fill
      @unread = (@unread || '') << sysread(CHUNK_BYTES)
    rescue EOFError
      @unread ||= ''
      nil
    end

    def __take(count) = @unread.byteslice(0, count).tap { @unread = @unread.byteslice(count, @unread.bytesize) || '' }
    def eof? = (@unread.nil? || @unread.empty?) && !__fill
    def getc = eof? ? nil : (@unread.bytesize < 4 && __fill; __take(@unread.__offset_of(1)))
    def getbyte = read(1)&.getbyte(0)
    def pos = sysseek(0, IO::SEEK_CUR) - @unread.to_s.bytesize
    def seek(*where) = sysseek(*where) && (@unread = '') && 0
    def rewind = seek(0)

    def gets
      return nil if eof?
      nil until (ending = @unread.__index("\n")) || !__fill
      __take(ending ? ending + 1 : @unread.bytesize)
    end

    def read(count = nil)
      return count ? nil : '' if eof?
      Shell.tick while (count.nil? || @unread.bytesize < count) && __fill
      __take(count || @unread.bytesize)
    end
  end
end

# Without these, mruby 3.1 would not say why a file cannot be opened.
unless Object.const_defined?(:Errno)
  class SystemCallError < StandardError
    def self._sys_fail(number, what = nil)
      raise (number == 2 ? Errno::ENOENT : self), "#{Shell.call('__strerror', number)} - #{what}"
    end
  end

  module Errno
    class ENOENT < SystemCallError; end
  end
end

class IO
  prepend Shell::Writing, Shell::Reading, Shell::Buffering
  include Enumerable

  def self.read(path) = File.open(path) { |file| file.read }
  def self.readlines(path, chomp: false) = File.open(path) { |file| file.readlines(chomp: chomp) }
  def self.write(path, text, mode: 'w') = File.open(path, mode) { |file| file.write(text.to_s) }
end

def File.foreach(path, chomp: false, &block)
  return Enumerator.new { |out| foreach(path, chomp: chomp) { |line| out << line } } unless block
  open(path) { |file| file.each_line(chomp: chomp, &block) && nil }
end

%i[STDIN STDOUT STDERR].each { |name| Object.remove_const(name) }
$stdin = STDIN = Shell::Input.new
$stdout = STDOUT = Shell::Output.new('__print')
$stderr = STDERR = Shell::Output.new('__warn')
