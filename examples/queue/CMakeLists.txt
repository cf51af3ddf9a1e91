cmake_minimum_required(VERSION 3.21)
project(failures C)

if(TRACEGRAM_URL)
  include(FetchContent)
  FetchContent_Declare(tracegram GIT_REPOSITORY ${TRACEGRAM_URL} GIT_TAG ${TRACEGRAM_TAG})
  FetchContent_MakeAvailable(tracegram)
elseif(NOT TARGET tracegram::tracegram)
  find_package(tracegram REQUIRED)
endif()

add_executable(failures failures.c)
tracegram_add_grammar(failures queue.tg)
